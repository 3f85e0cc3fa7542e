//! The place of a field in an object.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Step {
    Index(usize),
    Key(String),
}

/// Displays as `spec.sources[1].targetRevision`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Path(Vec<Step>);

impl Path {
    pub(crate) fn of(keys: &[&str]) -> Self {
        Self(keys.iter().map(|key| Step::Key((*key).to_owned())).collect())
    }

    pub(crate) fn key(&self, key: &str) -> Self {
        self.join(&Self::of(&[key]))
    }

    pub(crate) fn index(&self, index: usize) -> Self {
        self.join(&Self(vec![Step::Index(index)]))
    }

    pub(crate) fn join(&self, rest: &Self) -> Self {
        Self(self.0.iter().chain(&rest.0).cloned().collect())
    }

    pub(crate) fn steps(&self) -> &[Step] {
        &self.0
    }

    /// The keys up to the first list, which is as far as `managedFields` tells Argo CD's fields apart.
    pub(crate) fn leading_keys(&self) -> Vec<&str> {
        let keys = self.0.iter().map_while(|step| if let Step::Key(key) = step { Some(key.as_str()) } else { None });
        keys.collect()
    }

    /// As a JSON pointer.
    pub(crate) fn pointer(&self) -> String {
        let tokens = self.0.iter().map(|step| match step {
            Step::Index(index) => format!("/{index}"),
            Step::Key(key) => argo_plan::pointer(&[key]),
        });
        tokens.collect()
    }

    pub(crate) fn find<'a>(&self, root: &'a Value) -> Option<&'a Value> {
        self.0.iter().try_fold(root, |value, step| match step {
            Step::Index(index) => value.get(index),
            Step::Key(key) => value.get(key),
        })
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(position, step)| match step {
            Step::Index(index) => write!(f, "[{index}]"),
            Step::Key(key) if position == 0 => f.write_str(key),
            Step::Key(key) => write!(f, ".{key}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn any_step() -> impl Strategy<Value = Step> {
        prop_oneof!["[a01~/. é]{0,4}".prop_map(Step::Key), (0..3_usize).prop_map(Step::Index)]
    }

    proptest! {
        #[test]
        fn a_path_and_its_pointer_find_the_same_value(steps in prop::collection::vec(any_step(), 0..5)) {
            let found = Value::from("found");
            let object = steps.iter().rev().fold(found.clone(), |inner, step| match step {
                Step::Key(key) => serde_json::json!({key: inner}),
                Step::Index(index) => std::iter::repeat_n(Value::Null, *index).chain([inner]).collect(),
            });
            let path = Path(steps);
            prop_assert_eq!([path.find(&object), object.pointer(&path.pointer())], [Some(&found); 2]);
        }
    }
}
