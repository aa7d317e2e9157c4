//! `foresail classify`

use std::fs;

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::trace::{EXAMPLES, exits, result};

const EXAMPLE: &str = "classify --known classify/known.csv --measured classify/measured.csv";
const BOTH: &str = "classify --known known.csv --measured new.csv";
const HEADER: &str = "workload,disk,cores,seconds\n";

fn known() -> String {
    let rows = [("a", 100.0), ("b", 240.0), ("c", 900.0)].into_iter().flat_map(|(name, work)| {
        [1.0, 2.5, 4.0].map(|cores| format!("{name},ssd,{cores},{:.1}\n", work / cores))
    });
    HEADER.to_owned() + &rows.collect::<String>()
}

fn folder(known: &str, new: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("known.csv"), known).unwrap();
    fs::write(folder.path().join("new.csv"), new).unwrap();
    folder
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn one_run_sets_the_level_of_a_known_shape() {
    let found = result(&folder(&known(), &format!("{HEADER}x,ssd,1.0,400\n")), BOTH);
    let [run, _, four] = &found["estimates"].as_array().unwrap()[..] else { panic!("{found}") };
    assert_eq!((&run["value"], &run["measured"]), (&json!(400.0), &json!(true)));
    assert_eq!(four["configuration"], json!({"disk": "ssd", "cores": "4"}));
    assert!((number(&four["value"]) - 100.0).abs() < 5.0, "{four}");
    assert!(number(&four["low"]) < 100.0 && number(&four["high"]) > 100.0);
}

#[test]
fn a_header_alone_gets_suggestions() {
    let found = result(&folder(&known(), HEADER), &format!("{BOTH} --suggest 5"));
    assert_eq!(found["suggestions"].as_array().unwrap().len(), 3);
    assert_eq!(found["suggestions"][0]["disk"], "ssd");
}

#[test]
fn a_first_workload_needs_no_known_runs() {
    let folder = folder("", &format!("{HEADER}x,ssd,2,600\nx,ssd,8,\n"));
    let eight = &result(&folder, "classify --measured new.csv")["estimates"][1];
    assert!((150.0..400.0).contains(&number(&eight["value"])), "{eight}");
    fs::write(folder.path().join("new.csv"), format!("{HEADER}x,ssd,2,\nx,ssd,8,\n")).unwrap();
    let found = result(&folder, "classify --measured new.csv --suggest 1 --at-most 5");
    assert_eq!((&found["estimates"], found["suggestions"][0].is_object()), (&json!([]), true));
}

#[test]
fn the_example_finds_the_cheapest_or_says_that_nothing_will_do() {
    let choice = &result(EXAMPLES, &format!("{EXAMPLE} --at-most 900"))["choice"];
    assert!(number(&choice["chance"]) >= 0.9 && number(&choice["cost"]) <= 64.0, "{choice}");
    let priced = format!("{EXAMPLE} --at-most 900 --cost nodes,seconds --price memory.large=0.5");
    assert_eq!(result(EXAMPLES, &priced)["choice"]["configuration"]["machine"], "memory.large");
    let printed = exits(0, EXAMPLES, &format!("{EXAMPLE} --at-most 10"));
    assert!(printed.contains("Nothing is 90% sure") && printed.contains("nodes 16"), "{printed}");
}

#[test]
fn a_spreadsheet_s_export_gives_the_same_result() {
    let plain =
        result(&folder(&known(), &format!("{HEADER}x,ssd,2.5,160.5\nx,ssd,1,failed\n")), BOTH);
    let german = format!("Workload runs\r\n\r\n{}", known().replace(',', ";").replace('.', ","));
    let new =
        ",Cores,workload,disk,seconds,completed\n0,2.5,x,ssd,160.5,TRUE\n1,1,x,ssd,7200,FALSE\n";
    assert_eq!(result(&folder(&german, new), BOTH), plain);
}

#[test]
fn faulty_input_is_refused_with_its_cause() {
    let row = |row: &str| format!("{HEADER}{row}\n");
    for (new, flags, cause) in [
        (String::new(), "", "empty"),
        ("job,cores,seconds\n".to_owned(), "", "column named workload"),
        ("workload,seconds\n".to_owned(), "", "at least one column"),
        ("workload,cores,cores,seconds\n".to_owned(), "", "two columns"),
        ("workload,nodes,seconds\n".to_owned(), "", "must be the same"),
        (row("x,ssd,1,soon"), "", "\"soon\" on line 2"),
        (row("x,ssd,1,1e200"), "", "outside the range"),
        (row("x,ssd,1,2,5"), "", "line 2 has 5 cells"),
        (row("x,ssd,1"), "", "line 2 has 3 cells"),
        (row("x,ssd,1,2\ny,ssd,1,2"), "", "one workload"),
        (row(""), " --value speed", "no column \"speed\""),
        (row(""), " --at-most 5 --cost disk", "no column of numbers"),
        (row(""), " --at-most 5 --price ssd=1", "multiplied by"),
        (row(""), " --at-most 5 --cost cores --price hdd=1", "\"hdd\""),
        (row(""), " --at-most 5 --at-least 2", "cannot be used with"),
        (row(&(0..2001).map(|n| format!("x,hdd,{n},\n")).collect::<String>()), "", "limit is 2000"),
    ] {
        let error = exits(2, &folder(&known(), &new), &format!("{BOTH}{flags}"));
        assert!(error.contains(cause), "{cause}: {error}");
    }
}

#[test]
fn a_total_and_a_word_among_numbers_are_warned_of() {
    let folder = folder(&format!("{}c,ssd,lots,9\nTotal,,,5\n", known()), HEADER);
    let done =
        cargo_bin_cmd!("foresail").current_dir(&folder).args(BOTH.split(' ')).assert().success();
    let warned = String::from_utf8_lossy(&done.get_output().stderr);
    assert!(
        warned.contains("\"lots\" on line 11") && warned.contains("\"Total\" on line 12"),
        "{warned}"
    );
}

#[test]
fn the_case_of_a_name_and_the_space_around_it_do_not_matter() {
    let clean =
        result(&folder(&known(), &format!("{HEADER}x,ssd,1,5\nx,ssd,2,3\nx,ssd,4,\n")), BOTH);
    let untidy = known().replacen("a,ssd", "\" A\u{a0}\",\"ssd \"", 1);
    let folder = folder(&untidy, &format!("{HEADER}x,SSD,1,5\nＸ.,ssd,2,3\nx,ssd,4,\n"));
    assert_eq!(result(&folder, BOTH), clean);
    let done = cargo_bin_cmd!("foresail").current_dir(&folder).args(BOTH.split(' ')).assert();
    let warned = String::from_utf8_lossy(&done.get_output().stderr);
    assert!(warned.contains("\"A\" as \"a\""), "{warned}");
}
