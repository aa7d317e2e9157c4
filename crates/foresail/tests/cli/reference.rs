//! The reference pages are made from `--help` and the CRDs. `UPDATE_DOCS=1` rewrites them.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use serde_json::Value;

const HOW: &str = "UPDATE_DOCS=1 cargo test --test cli reference";

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn assert_current(page: &str, title: &str, body: &str) {
    let text = format!("# {title}\n\nMade by `{HOW}`.\n{body}");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(in_project(page), &text).unwrap();
    }
    assert!(
        std::fs::read_to_string(in_project(page)).unwrap() == text,
        "{page} is old; run: {HOW}"
    );
}

fn command_sections(words: &[&str]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_foresail"));
    let output = command.env_clear().env("COLUMNS", "110").args(words).arg("-h").assert().success();
    let help = String::from_utf8(output.get_output().stdout.clone()).unwrap();
    let lines: Vec<&str> = help.lines().map(str::trim_end).collect();
    let title = [&["foresail"], words].concat().join(" ");
    let mut text = format!("\n## {title}\n\n```text\n{}\n```\n", lines.join("\n"));
    let listed = lines.iter().skip_while(|line| **line != "Commands:").skip(1);
    for line in listed.take_while(|line| !line.is_empty()) {
        // The rest of a wrapped line is indented further, and so has no name.
        let name = line[2..].split(' ').next().unwrap();
        if !["", "help"].contains(&name) {
            text += &command_sections(&[words, &[name]].concat());
        }
    }
    text
}

fn kind_of(schema: &Value) -> String {
    let name = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let mut kind = match (schema["enum"].as_array(), schema["type"].as_str()) {
        (Some(choices), _) => choices.iter().map(name).collect::<Vec<_>>().join(", "),
        (_, Some("array")) => format!("list of {}", kind_of(&schema["items"])),
        (_, Some(kind)) => schema["format"].as_str().unwrap_or(kind).to_owned(),
        (_, None) => "number or string".to_owned(),
    };
    for (key, word) in [("minimum", "from"), ("maximum", "up to"), ("default", "default")] {
        let is_open = key == "minimum" && schema["exclusiveMinimum"] == true;
        if let Some(value) = schema.get(key) {
            write!(kind, "; {} {}", if is_open { "over" } else { word }, name(value)).unwrap();
        }
    }
    kind
}

fn field_rows(path: &str, schema: &Value) -> String {
    let mut rows = String::new();
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        let is_required =
            schema["required"].as_array().is_some_and(|all| all.contains(&name[..].into()));
        let kind = kind_of(field) + if is_required { "; required" } else { "" };
        let meaning = field["description"].as_str().unwrap_or_default();
        let meaning = meaning.trim().replace('|', "\\|").replace('\n', " ");
        writeln!(rows, "| `{path}{name}` | {kind} | {meaning} |").unwrap();
        rows += &field_rows(&format!("{path}{name}."), field);
        rows += &field_rows(&format!("{path}{name}[]."), &field["items"]);
    }
    rows
}

#[test]
fn the_command_lines_reference_is_current() {
    assert_current("docs/commands.md", "Commands", &command_sections(&[]));
}

#[test]
fn the_resources_reference_is_current() {
    let files = std::fs::read_dir(in_project("charts/foresail/crds")).unwrap();
    let mut files: Vec<PathBuf> = files.map(|file| file.unwrap().path()).collect();
    files.sort();
    let section = |file: &PathBuf| {
        let crd: Value = serde_saphyr::from_str(&std::fs::read_to_string(file).unwrap()).unwrap();
        let (spec, text) = (&crd["spec"], |value: &Value| value.as_str().unwrap().to_owned());
        let version = &spec["versions"][0];
        let schema = &version["schema"]["openAPIV3Schema"];
        format!(
            "\n## {}\n\n`{}/{}`. {}\n\n| field | is | means |\n| --- | --- | --- |\n{}",
            text(&spec["names"]["kind"]),
            text(&spec["group"]),
            text(&version["name"]),
            text(&schema["description"]),
            field_rows("", schema)
        )
    };
    assert_current(
        "docs/resources.md",
        "Resources",
        &files.iter().map(section).collect::<String>(),
    );
}
