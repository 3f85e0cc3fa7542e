//! Finds the leaves on which two JSON documents disagree.

use std::collections::{BTreeSet, HashMap, VecDeque};

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Path, Step};
use crate::names::LAST_APPLIED;
use crate::quantity::Quantity;

/// A disagreement, with its values in clear. They must pass through [`crate::redact::field`] before they are kept.
#[derive(Debug)]
pub struct Leaf<'a> {
    /// Where it is.
    pub path: Path,
    /// One side, if it has the field.
    pub wanted: Option<&'a Value>,
    /// The other.
    pub live: Option<&'a Value>,
    /// How the two relate.
    pub relation: Relation,
}

/// How two unequal values relate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Relation {
    /// In no special way.
    Different,
    /// One quantity or duration, spelt in two ways.
    Respelt,
    /// One list, in two orders.
    Reordered,
}

/// Every disagreement. A scalar, a list of scalars, and a list or item that one side lacks are each one leaf.
pub fn differing<'a>(wanted: &'a Value, live: &'a Value) -> Vec<Leaf<'a>> {
    let mut leaves = Vec::new();
    walk(Path::default(), Some(wanted), Some(live), &mut leaves);
    leaves
}

/// Every scalar and list of scalars in a document.
pub fn all_leaves(document: &Value) -> Vec<(Path, &Value)> {
    let (mut leaves, mut waiting) = (Vec::new(), VecDeque::from([(Path::default(), document)]));
    while let Some((path, value)) = waiting.pop_front() {
        match value {
            _ if is_bookkeeping(&path) => {}
            Value::Object(fields) => {
                waiting.extend(fields.iter().map(|(key, value)| (path.join(Step::Key(key.clone())), value)));
            }
            Value::Array(items) if items.iter().all(Value::is_object) => {
                let pairs = pair_up(&[], items).into_iter();
                waiting.extend(pairs.filter_map(|pair| Some((path.join(pair.step()), pair.live?.1))));
            }
            _ => leaves.push((path, value)),
        }
    }
    leaves
}

/// Whether Go's `omitempty` would leave the value out.
pub fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(set) => !set,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
    }
}

fn walk<'a>(path: Path, wanted: Option<&'a Value>, live: Option<&'a Value>, leaves: &mut Vec<Leaf<'a>>) {
    let [wanted, live] = [wanted, live].map(|side| side.filter(|value| !value.is_null()));
    if wanted == live || is_bookkeeping(&path) {
        return;
    }
    let sides = || wanted.into_iter().chain(live);
    let keys: BTreeSet<&String> = sides().filter_map(Value::as_object).flat_map(|fields| fields.keys()).collect();
    let is_lone_item = sides().count() == 1 && matches!(path.steps().last(), Some(Step::Item { .. }));
    if sides().all(Value::is_object) && !keys.is_empty() && !is_lone_item {
        for key in keys {
            let [wanted, live] = [wanted, live].map(|side| side?.get(key));
            walk(path.join(Step::Key(key.clone())), wanted, live, leaves);
        }
        return;
    }
    let relation = match wanted.zip(live) {
        Some((Value::Array(wanted_items), Value::Array(live_items))) => {
            let pairs = pair_up(wanted_items, live_items);
            let unmoved =
                pairs.iter().filter_map(|pair| pair.wanted.and(pair.live)).is_sorted_by_key(|(index, _)| index);
            if wanted_items.iter().chain(live_items).all(Value::is_object) {
                if !unmoved {
                    leaves.push(Leaf { path: path.clone(), wanted, live, relation: Relation::Reordered });
                }
                for pair in pairs {
                    walk(path.join(pair.step()), pair.wanted.map(|item| item.1), pair.live.map(|item| item.1), leaves);
                }
                return;
            }
            let same_items = pairs.iter().all(|pair| pair.wanted.map(|item| item.1) == pair.live.map(|item| item.1));
            if same_items { Relation::Reordered } else { Relation::Different }
        }
        Some((wanted, live)) if is_respelt(&path, wanted, live) => Relation::Respelt,
        _ => Relation::Different,
    };
    leaves.push(Leaf { path, wanted, live, relation });
}

/// What the API server and kubectl write on every object. No manifest is compared on these.
fn is_bookkeeping(path: &Path) -> bool {
    let fields = ["managedFields", "resourceVersion", "generation", "creationTimestamp", "uid"];
    fields.iter().any(|field| path.is(&["metadata", field])) || path.is(&["metadata", "annotations", LAST_APPLIED])
}

fn is_respelt(path: &Path, wanted: &Value, live: &Value) -> bool {
    // As quantities, the versions "1.10" and "1.1" would be equal. Plain decimals count only where amounts belong.
    let has_unit = |value: &Value| value.as_str().is_none_or(|text| text.ends_with(char::is_alphabetic));
    let is_amount = has_unit(wanted) || has_unit(live) || path.keys().any(|key| matches!(key, "cpu" | "resources"));
    let duration = |value: &Value| value.as_str()?.parse::<SignedDuration>().ok();
    (is_amount && Quantity::same(wanted, live)) || duration(wanted).is_some_and(|span| Some(span) == duration(live))
}

/// An item of the wanted list and its counterpart in the live one, each with its index.
#[derive(Clone, Copy)]
struct Pair<'a> {
    wanted: Option<(usize, &'a Value)>,
    live: Option<(usize, &'a Value)>,
    name: Option<&'a str>,
}

impl Pair<'_> {
    fn step(&self) -> Step {
        let index = self.live.or(self.wanted).map_or(0, |(index, _)| index);
        Step::Item { index, name: self.name.map(str::to_owned) }
    }
}

/// Pairs items by name if all have one. Otherwise equal items pair first, and the rest in their order.
fn pair_up<'a>(wanted: &'a [Value], live: &'a [Value]) -> Vec<Pair<'a>> {
    let named = [wanted, live].iter().all(|items| {
        items.iter().filter_map(|item| item["name"].as_str()).collect::<BTreeSet<_>>().len() == items.len()
    });
    let name = |item: &'a Value| item["name"].as_str().filter(|_| named);
    let identity = |item: &'a Value| name(item).map_or_else(|| item.to_string(), str::to_owned);

    let mut unpaired: HashMap<String, Vec<(usize, &Value)>> = HashMap::new();
    for (index, item) in live.iter().enumerate().rev() {
        unpaired.entry(identity(item)).or_default().push((index, item));
    }
    let pair = |(index, item)| {
        let live = unpaired.get_mut(&identity(item)).and_then(Vec::pop);
        Pair { wanted: Some((index, item)), live, name: name(item) }
    };
    let mut pairs: Vec<Pair> = wanted.iter().enumerate().map(pair).collect();

    let mut left_over: Vec<_> = unpaired.into_values().flatten().collect();
    left_over.sort_by_key(|(index, _)| *index);
    let mut left_over = left_over.into_iter();
    for pair in pairs.iter_mut().filter(|pair| !named && pair.live.is_none()) {
        pair.live = left_over.next();
    }
    pairs.extend(left_over.map(|live| Pair { wanted: None, live: Some(live), name: name(live.1) }));
    pairs
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn found(wanted: Value, live: Value) -> Vec<String> {
        differing(&wanted, &live).iter().map(|leaf| format!("{} {:?}", leaf.path, leaf.relation)).collect()
    }

    #[test]
    fn a_map_on_one_side_is_followed_to_its_leaves() {
        assert_eq!(found(json!({"a": {"b": false}, "c": {}, "d": null}), json!({})), ["a.b Different", "c Different"]);
    }

    #[test]
    fn an_inserted_item_does_not_shift_the_others() {
        assert_eq!(found(json!({"a": [{"x": 0}, {"x": 1}]}), json!({"a": [{"x": 1}]})), ["a[0] Different"]);
        let live = json!({"a": [{"name": "proxy"}, {"name": "web", "image": "2"}]});
        let wanted = json!({"a": [{"name": "web", "image": "1"}]});
        assert_eq!(found(wanted, live), ["a[web].image Different", "a[proxy] Different"]);
    }

    #[test]
    fn order_is_told_from_content() {
        assert_eq!(found(json!({"a": [1, 2, 2]}), json!({"a": [2, 1, 2]})), ["a Reordered"]);
        assert_eq!(found(json!({"a": [1, 2, 2]}), json!({"a": [2, 1, 1]})), ["a Different"]);
        assert_eq!(found(json!({"a": [{"x": 1}, {"x": 2}]}), json!({"a": [{"x": 2}, {"x": 1}]})), ["a Reordered"]);
    }

    #[test]
    fn amounts_are_respelt_but_versions_are_not() {
        let wanted = json!({"cpu": "0.50", "every": "90m", "size": "2048Mi", "version": "1.10"});
        let live = json!({"cpu": "0.5", "every": "1h30m0s", "size": "2Gi", "version": "1.1"});
        assert_eq!(found(wanted, live), ["cpu Respelt", "every Respelt", "size Respelt", "version Different"]);
    }

    fn documents() -> impl Strategy<Value = Value> {
        let scalar = prop_oneof![(0..3).prop_map(Value::from), "[ab]".prop_map(Value::from)];
        scalar.prop_recursive(3, 16, 3, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
                prop::collection::btree_map("name|x", inner, 0..3).prop_map(|fields| json!(fields)),
            ]
        })
    }

    proptest! {
        #[test]
        fn documents_differ_exactly_when_a_leaf_does(wanted in documents(), live in documents()) {
            let leaves = differing(&wanted, &live);
            prop_assert_eq!(leaves.is_empty(), wanted == live);
            for leaf in leaves.iter().filter(|leaf| leaf.live.is_some()) {
                prop_assert_eq!(leaf.path.find(&live), leaf.live);
            }
        }
    }
}
