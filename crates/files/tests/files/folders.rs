//! Folders hold more than manifests.

use std::fs;

use argo_files::{Loaded, read};
use tempfile::TempDir;

use crate::config_map;

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().expect("a scratch folder");
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().expect("a parent")).expect("a folder");
        fs::write(path, text).expect("a file");
    }
    folder
}

fn names(loaded: &Loaded) -> Vec<&str> {
    loaded.documents.iter().map(|object| object.name.as_str()).collect()
}

#[test]
fn manifests_are_found_in_order_of_path() {
    let folder = folder(&[
        ("z.YML", &config_map("z")),
        ("a/deep/b.yaml", &config_map("b")),
        ("c.json", r#"{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "c"}}"#),
        (".git/hidden.yaml", &config_map("hidden")),
        ("notes.txt", &config_map("notes")),
    ]);
    let loaded = read(&[folder.path().to_owned()]).unwrap();
    assert_eq!(names(&loaded), ["b", "c", "z"]);
    assert_eq!(loaded.passed_over, []);
}

#[test]
fn only_a_broken_manifest_counts_as_unreadable() {
    let folder = folder(&[
        ("appset.yaml", &format!("{}data: {{name: '{{{{cluster}}}}'}}\n", config_map("appset"))),
        ("broken.yaml", &format!("{}data: a: b\n", config_map("broken"))),
        ("chart/Chart.yaml", "apiVersion: v2\nname: chart\n"),
        ("chart/templates/parses.yaml", &format!("{}data: {{a: '{{{{ $a }}}}'}}\n", config_map("parses"))),
        ("chart/templates/static.yaml", &config_map("static")),
        ("chart/values.yaml", "replicas: 2\n"),
        ("loose-template.yaml", &config_map("{{ .Release.Name }}")),
        ("mkdocs.yml", "a: b: c\n"),
    ]);
    let loaded = read(&[folder.path().to_owned()]).unwrap();
    assert_eq!(names(&loaded), ["appset", "static"]);
    assert_eq!(loaded.passed_over.len(), 6);
    let unreadable: Vec<_> = loaded.passed_over.iter().filter(|file| file.unreadable).collect();
    assert_eq!(unreadable.len(), 1);
    assert!(unreadable[0].origin.to_string().ends_with("broken.yaml:5"));
}

#[test]
fn an_unrendered_chart_is_refused_with_advice() {
    let folder = folder(&[("Chart.yaml", "name: a\n"), ("templates/a.yaml", &config_map("{{ .Release.Name }}"))]);
    assert!(read(&[folder.path().to_owned()]).unwrap_err().reason.contains("`helm template`"));
}

#[cfg(unix)]
#[test]
fn links_are_followed_once_and_loops_end() {
    use std::os::unix::fs::symlink;

    let folder = folder(&[("root/a.yaml", &config_map("a")), ("shared/b.yaml", &config_map("b"))]);
    let root = folder.path().join("root");
    for (link, target) in [("loop", "."), ("one", "../shared"), ("two", "../shared"), ("gone.yaml", "nowhere")] {
        symlink(target, root.join(link)).unwrap();
    }
    let loaded = read(&[root]).unwrap();
    assert_eq!(names(&loaded), ["a", "b"]);
    assert_eq!(loaded.passed_over.iter().map(|file| file.unreadable).collect::<Vec<_>>(), [true]);
}

#[cfg(unix)]
#[test]
fn a_pipe_is_read_like_a_file() {
    use std::io::Write;
    use std::os::fd::AsRawFd;

    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(config_map("piped").as_bytes()).unwrap();
    drop(writer);
    assert_eq!(names(&read(&[format!("/dev/fd/{}", reader.as_raw_fd()).into()]).unwrap()), ["piped"]);
}
