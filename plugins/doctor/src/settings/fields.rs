//! The fields within a setting that is YAML. Go fails the whole setting for one of the wrong type.

use argo_model::json::{entries, items};
use argo_model::text::is_typo_of;
use serde_json::Value;

use super::value::{Flaw, Harm};

#[derive(Clone, Copy)]
pub(super) enum Type {
    /// Any scalar, since the YAML reader turns a number or a boolean into the string that is wanted.
    Text,
    Boolean,
    ListOf(&'static Type),
    MapOf(&'static Type),
    Struct(&'static [(&'static str, Type)]),
}

use Type::{Boolean, ListOf, MapOf, Struct, Text};

const NAMES: Type = ListOf(&Text);
const FILTER: Type = Struct(&[("apiGroups", NAMES), ("kinds", NAMES), ("clusters", NAMES)]);
const EXPRESSION: Type = Struct(&[("key", Text), ("operator", Text), ("values", NAMES)]);
const SELECTOR: Type = Struct(&[("matchLabels", MapOf(&Text)), ("matchExpressions", ListOf(&EXPRESSION))]);
const LINK: Type = Struct(&[("url", Text), ("title", Text), ("description", Text), ("icon.class", Text), ("if", Text)]);

pub(super) const IGNORES: Type =
    Struct(&[("jsonPointers", NAMES), ("jqPathExpressions", NAMES), ("managedFieldsManagers", NAMES)]);
pub(super) const KNOWN_TYPES: Type = ListOf(&Struct(&[("field", Text), ("type", Text)]));
/// `resource.customizations`, in which the rules to ignore by are YAML within a string.
pub(super) const CUSTOMIZATIONS: Type = MapOf(&Struct(&[
    ("health.lua", Text),
    ("health.lua.useOpenLibs", Boolean),
    ("actions", Text),
    ("ignoreDifferences", Text),
    ("ignoreResourceUpdates", Text),
    ("knownTypeFields", KNOWN_TYPES),
]));

impl Type {
    pub(super) fn of_setting(key: &str) -> Option<Self> {
        Some(match key {
            "resource.exclusions" | "resource.inclusions" => ListOf(&FILTER),
            "globalProjects" => ListOf(&Struct(&[("projectName", Text), ("labelSelector", SELECTOR)])),
            "application.links" | "project.links" | "resource.links" => ListOf(&LINK),
            "resource.compareoptions" => Struct(&[
                ("ignoreAggregatedRoles", Boolean),
                ("ignoreResourceStatusField", Text),
                ("ignoreDifferencesOnResourceUpdates", Boolean),
            ]),
            _ => return None,
        })
    }

    /// The misspelt fields, which are passed over. The error completes a sentence that starts with the key.
    pub(super) fn check(self, value: &Value) -> Result<Vec<Flaw>, String> {
        let mut flaws = Vec::new();
        self.check_field("an entry", value, &mut flaws).map(|()| flaws)
    }

    fn check_field(self, name: &str, value: &Value, flaws: &mut Vec<Flaw>) -> Result<(), String> {
        let (fits, wanted) = match self {
            Text => (!value.is_array() && !value.is_object(), "string"),
            Boolean => (value.is_boolean(), "bare true or false"),
            ListOf(_) => (value.is_array(), "list"),
            MapOf(_) | Struct(_) => (value.is_object(), "map"),
        };
        if !fits && !value.is_null() {
            return Err(format!("has {name} that is no {wanted}"));
        }
        let within = if name == "an entry" { name.to_owned() } else { format!("an entry in {name}") };
        match self {
            Text | Boolean => Ok(()),
            ListOf(inner) => items(value).try_for_each(|item| inner.check_field(&within, item, flaws)),
            MapOf(inner) => entries(value).try_for_each(|(_, item)| inner.check_field(&within, item, flaws)),
            Struct(fields) => entries(value).try_for_each(|(field, item)| {
                // Go's JSON reader takes a field's name in any case.
                if let Some((known, inner)) = fields.iter().find(|(known, _)| known.eq_ignore_ascii_case(field)) {
                    return inner.check_field(known, item, flaws);
                }
                let near =
                    fields.iter().find(|(known, _)| is_typo_of(field, known) || known.strip_suffix('s') == Some(field));
                flaws.extend(near.map(|(near, _)| {
                    Flaw::new(Harm::Ignored, format!("has {field}, which is no field"), format!("Write {near}"))
                }));
                Ok(())
            }),
        }
    }
}
