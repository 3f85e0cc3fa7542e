//! Bad input is refused with its place and cause, and without its content.

use std::fs::{self, File};

use argo_files::{limits, read};

use crate::{config_map, refusal};

#[test]
fn each_fault_is_named_with_its_line() {
    let good = config_map("a");
    for (text, expected) in [
        (format!("{good}data: a: b\n"), "in.yaml:5: not valid YAML"),
        (format!("Pulled: x\n{good}data: *none\n"), "in.yaml:6: not valid YAML"),
        (format!("{good}{good}"), "in.yaml:6: a second object in one document"),
        (format!("{good}data: &a [*a]\n"), "in.yaml:5: an alias refers to the node that holds it"),
        (format!("{good}<<: 1\n"), "in.yaml:5: only maps can be merged"),
        (format!("{good}data: {{{{ name }}}}\n"), "in.yaml:5: a map or sequence is used as a key"),
        (format!("{good}\0---\n{good}"), "in.yaml:5: holds a NUL byte"),
        ("// saved\n{\n  \"kind\": \"List\"\n}".to_owned(), "in.yaml:3: not valid YAML: a // comment"),
        ("{apiVersion: v1, kind: Lsit, metadata: {}, items: []}".to_owned(), "in.yaml:1: it has items, but its kind"),
        (format!("```yaml\n{good}```\n"), "in.yaml:1: not valid YAML: a Markdown fence"),
        (good.replacen(' ', "\u{a0}", 1), "in.yaml:2: not valid YAML: a no-break space"),
        (config_map("0644"), "in.yaml:1: the object's name or namespace is not a string"),
        (good.replace("kind", "Kind"), "in.yaml:1: the object has no kind"),
        (good.replace("name", "Name"), "in.yaml:1: the object has no metadata.name"),
        (good.replace("apiVersion", "apiversion"), "in.yaml:1: the object has no apiVersion"),
        ("apiVersion: v1\nitems:\n- apiVersion: v1\n".into(), "in.yaml:1: the list has no kind"),
        ("{\"kind\": \"List\",\n\"items\": [".into(), "in.yaml:2: the JSON ends too early"),
        ("{\"a\": 1\n\"b\": 2}".into(), "in.yaml:2: not valid JSON"),
    ] {
        let error = refusal(&text);
        assert!(error.starts_with(expected), "{error}\nfor:\n{text}");
    }
    assert!(refusal(b"a: 1\n# caf\xe9\n").starts_with("in.yaml:2: not UTF-8"));
    assert!(refusal(b"\xff\xfea\0\n\0b").starts_with("in.yaml:2: not UTF-8 or UTF-16"));
    assert!(refusal(b"a\0:\0").ends_with("save the file as UTF-8"), "UTF-16 needs its mark");
}

#[test]
fn errors_never_quote_the_input() {
    for text in [
        "password: hunter2: x",
        "password: *hunter2",
        "password: !hunter2!x y",
        "password: \"hunter2\\q\"",
        "password: !!binary hunter2",
        "{\"password\": \"hunter2\" x}",
        "{\"apiVersion\": \"v1\", \"kind\": \"Secret\", \"metadata\": \"hunter2\"}",
        "{\"apiVersion\": \"v1\", \"kind\": \"List\", \"items\": \"hunter2\"}",
    ] {
        assert!(!refusal(text).contains("hunter2"), "{text}");
    }
}

#[test]
fn deep_nesting_is_refused() {
    let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    let json = format!(r#"{{"apiVersion": "v1", "kind": "Pod", "spec": {deep}}}"#);
    for text in [format!("a: {deep}"), "- ".repeat(100_000), json, deep] {
        assert!(refusal(text).contains("nested deeper than the limit"));
    }
}

#[test]
fn an_alias_bomb_is_refused() {
    let mut text = format!("a0: &a0 {}\n", "x".repeat(1000));
    for level in 1..30 {
        text += &format!("a{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(9));
    }
    assert!(refusal(text).ends_with("aliases expand to more than the limit of 64 MiB"));
}

#[test]
fn an_oversized_file_is_refused_unread() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("sparse.yaml");
    File::create(&path).unwrap().set_len(limits::MAX_INPUT_BYTES + 1).unwrap();
    assert!(read(&[path]).unwrap_err().reason.ends_with("larger than the limit of 2 GiB"));
}

#[test]
fn a_named_file_must_hold_an_object() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str, text: &str| {
        fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name)
    };
    let good = file("good.yaml", &config_map("a"));
    let beside_good = |path| read(&[good.clone(), path]).map(|loaded| loaded.documents.len()).map_err(|e| e.reason);

    assert_eq!(beside_good(file("empty.yaml", "")).unwrap_err(), "is empty");
    assert!(beside_good(file("values.yaml", "replicas: 2")).unwrap_err().starts_with("holds no Kubernetes object"));
    assert!(beside_good(file("chart.yaml", "a: {{ .Values.a }}")).unwrap_err().contains("helm template"));
    assert!(beside_good(folder.path().join("missing.yaml")).unwrap_err().starts_with("cannot be read"));

    let empty_list = file("list.yaml", "apiVersion: v1\nitems: []\nkind: List\n");
    assert_eq!(beside_good(empty_list.clone()), Ok(1));
    assert!(read(&[empty_list]).unwrap_err().reason.ends_with("the list is empty"));
}
