//! Holds reports to the published schema.

use std::sync::LazyLock;

use boon::{Compiler, SchemaIndex, Schemas};
use serde_json::Value;

static SCHEMA: LazyLock<(Schemas, SchemaIndex)> = LazyLock::new(|| {
    let mut schema: Value = serde_json::from_str(include_str!("../../../docs/report.schema.json")).expect("JSON");
    close(&mut schema);
    let (mut schemas, mut compiler) = (Schemas::new(), Compiler::new());
    compiler.add_resource("urn:report", schema).expect("a new name");
    let index = compiler.compile("urn:report", &mut schemas).expect("a valid schema");
    (schemas, index)
});

/// What in a report does not fit the schema.
pub(crate) fn violation(report: &Value) -> Option<String> {
    let (schemas, index) = &*SCHEMA;
    schemas.validate(report, *index).err().map(|error| format!("{error:#}"))
}

/// Readers must accept fields that they do not know, but the tests must not: each has to be documented.
fn close(schema: &mut Value) {
    let Some(fields) = schema.as_object_mut() else { return };
    fields.values_mut().for_each(close);
    if fields.contains_key("required") {
        fields.insert("additionalProperties".into(), false.into());
    }
}
