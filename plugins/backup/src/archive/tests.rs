//! What is written reads back, and nothing less does.

use futures::FutureExt;
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};

use super::*;

fn entries(text: &str) -> Vec<Entry> {
    let object = |kind: &str, namespace: &str, name: &str, field: &str| {
        let metadata = json!({"namespace": namespace, "name": name, "annotations": {"note": text}});
        let fields = json!({"metadata": metadata, field: {"key": text}}).to_string();
        Entry::from_fields(StateKind::named(kind).unwrap(), serde_json::from_str(&fields).unwrap()).unwrap()
    };
    vec![
        object("cm", "argocd", "argocd-cm", "data"),
        object("project", "argocd", "default", "spec"),
        object("app", "team", "web", "spec"),
        object("cm", "argocd", "argocd-cmp-cm", "data"),
    ]
}

fn written(entries: &[Entry], format: Format) -> Vec<u8> {
    let mut bytes = Vec::new();
    let header = Header::new("prod", "https://api.test", "argocd", Timestamp::UNIX_EPOCH);
    let mut writer = Writer::start(&mut bytes, format, &header).unwrap();
    entries.iter().for_each(|entry| writer.add(entry).unwrap());
    writer.finish(Summary { coverage: Coverage::AllNamespaces, ..Summary::default() }).unwrap();
    bytes
}

fn as_json(entries: &[Entry]) -> Value {
    serde_json::to_value(entries).unwrap()
}

fn format() -> impl Strategy<Value = Format> {
    prop_oneof![Just(Format::Native), Just(Format::Argocd)]
}

/// A run of bytes that is lost, and what takes its place: other bytes, or a part of the same file.
#[derive(Clone, Debug)]
struct Damage {
    place: Index,
    lost: usize,
    noise: Vec<u8>,
    repeated: (Index, usize),
}

impl Damage {
    fn any() -> impl Strategy<Value = Self> {
        let length = || prop_oneof![Just(0), 0..4_usize, 0..600_usize];
        let noise = prop_oneof![Just(Vec::new()), prop::collection::vec(any::<u8>(), 0..8)];
        (any::<Index>(), length(), noise, (any::<Index>(), length())).prop_map(|(place, lost, noise, repeated)| Self {
            place,
            lost,
            noise,
            repeated,
        })
    }

    fn done_to(&self, bytes: &[u8]) -> Vec<u8> {
        let run = |start: Index, length: usize| {
            let start = start.index(bytes.len());
            start..bytes.len().min(start + length)
        };
        let (lost, repeated) = (run(self.place, self.lost), run(self.repeated.0, self.repeated.1));
        [&bytes[..lost.start], &self.noise, &bytes[repeated], &bytes[lost.end..]].concat()
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(128))]

    #[test]
    fn any_text_survives(format in format(), text in "(\\PC|[\n\r\t\0\u{7f}\u{85}\u{2028}\u{feff} ]|---|# extra \\{){0,12}") {
        let entries = entries(&text);
        let backup = read("file", &written(&entries, format)).unwrap();
        prop_assert_eq!(as_json(&backup.entries), as_json(&entries));
    }

    #[test]
    fn no_changed_byte_goes_unnoticed(format in format(), place: Index, byte: u8) {
        let mut bytes = written(&entries("text"), format);
        let place = place.index(bytes.len() - 1);
        prop_assume!(bytes[place] != byte);
        bytes[place] = byte;
        prop_assert!(read("file", &bytes).is_err());
    }

    #[test]
    fn no_damage_goes_unnoticed(format in format(), damage in Damage::any()) {
        let bytes = written(&entries("é"), format);
        let damaged = damage.done_to(&bytes);
        prop_assume!(damaged.trim_ascii() != bytes.trim_ascii());
        prop_assert!(read("file", &damaged).is_err());
    }

    #[test]
    fn an_encrypted_backup_opens_only_undamaged(format in format(), damage in Damage::any()) {
        let (keys, lock) = Keys::in_file("../../tests/backup/fixtures/test-identity.txt");
        let (plain, mut bytes) = (written(&entries("é"), format), Vec::new());
        lock.write(&mut bytes, async |out| Ok(out.write_all(&plain)?)).now_or_never().unwrap().unwrap();
        prop_assert_eq!(keys.open("file", bytes.clone()).unwrap().0, plain);

        let damaged = damage.done_to(&bytes);
        prop_assume!(damaged.trim_ascii_start() != bytes);
        prop_assert!(keys.open("file", damaged).and_then(|(plain, _)| read("file", &plain)).is_err());
    }
}

#[test]
fn no_prefix_is_accepted() {
    for format in [Format::Native, Format::Argocd] {
        let bytes = written(&entries("é"), format);
        // The last byte is only the line end.
        for length in 0..bytes.len() - 1 {
            assert!(read("file", &bytes[..length]).is_err(), "{format:?} cut at {length}");
        }
    }
}

#[test]
fn no_line_can_go_missing_or_be_added() {
    for format in [Format::Native, Format::Argocd] {
        let text = String::from_utf8(written(&entries("text"), format)).unwrap();
        for gone in 0..text.lines().count() {
            let rest: String =
                text.split_inclusive('\n').enumerate().filter(|it| it.0 != gone).map(|it| it.1).collect();
            let outcome = read("file", rest.as_bytes());
            assert!(matches!(outcome, Err(ReadError::Altered(_) | ReadError::Truncated(_))), "{format:?} {gone}");
        }
        assert!(matches!(read("file", format!("{text}more\n").as_bytes()), Err(ReadError::Altered(_))));
    }
}

#[test]
fn a_trip_through_powershell_does_no_harm() {
    let entries = entries("two\nlines é\n");
    for format in [Format::Native, Format::Argocd] {
        let text = String::from_utf8(written(&entries, format)).unwrap().replace('\n', "\r\n");
        let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(as_json(&read("file", &utf16).unwrap().entries), as_json(&entries));
    }
}

#[test]
fn moving_home_moves_only_what_was_there_and_refuses_a_collision() {
    let mut entries = entries("text");
    let mut backup = read("file", &written(&entries, Format::Native)).unwrap();
    backup.move_to("gitops").unwrap();
    let namespaces: Vec<_> = backup.entries.iter().map(|entry| entry.metadata.namespace.as_str()).collect();
    assert_eq!(namespaces, ["gitops", "gitops", "team", "gitops"]);

    entries.push(Entry::from_yaml("{kind: Application, metadata: {namespace: argocd, name: web}}"));
    let mut backup = read("file", &written(&entries, Format::Native)).unwrap();
    assert!(backup.move_to("team").unwrap_err().to_string().contains("Application team/web"));
}
