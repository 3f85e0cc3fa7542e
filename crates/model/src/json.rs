//! The fields of whole objects, where no view has them.

use serde_json::{Map, Value};

use crate::{Meta, decode};

/// The items of a list, or none.
pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The entries of a map, or none.
pub fn entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}

/// A string, or an empty one.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// An object's metadata.
pub fn meta_of(object: &Value) -> Meta {
    decode(&object["metadata"].to_string()).unwrap_or_default()
}

/// Sets the field at a path of keys, creating its parents.
pub fn put(object: &mut Value, keys: &[&str], value: Value) {
    let Some((key, below)) = keys.split_first() else { return *object = value };
    if !object.is_object() {
        *object = Map::new().into();
    }
    put(&mut object[*key], below, value);
}

/// Calls `visit` with each field and its value, or each item if that is a list. It stays out of the `skipped` fields.
pub fn walk<'v>(value: &'v Value, skipped: &[&str], visit: &mut impl FnMut(&str, &'v Value)) {
    items(value).for_each(|item| walk(item, skipped, visit));
    for (field, value) in entries(value).filter(|(field, _)| !skipped.contains(&field.as_str())) {
        let all = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        all.iter().for_each(|item| visit(field, item));
        walk(value, skipped, visit);
    }
}
