//! `foresail forecast`

use std::fs;

use foresail_series::Time;
use serde_json::Value;
use tempfile::TempDir;

use crate::trace::{exits, result};

const START: Time = Time::from_unix(1_704_067_200);

/// A folder whose `load.csv` has a row each `step` seconds, except where there is no value.
fn folder_with(step: i64, values: impl IntoIterator<Item = Option<u32>>) -> TempDir {
    let rows = values
        .into_iter()
        .zip(0..)
        .filter_map(|(value, row)| Some(format!("{},{}\n", START + row * step, value?)));
    let folder = TempDir::new().unwrap();
    let text = "timestamp,requests\n".to_owned() + &rows.collect::<String>();
    fs::write(folder.path().join("load.csv"), text).unwrap();
    folder
}

/// About 600, and 1,800 in every tenth row.
fn spiky(row: u32) -> Option<u32> {
    Some(
        if row.is_multiple_of(10) { 1780 } else { 580 }
            + (row.wrapping_mul(2_654_435_761) >> 8) % 41,
    )
}

/// The rows of `--predictions`: the time, then the actual value, p50, p90 and p99.
fn predictions(folder: &TempDir, flags: &str) -> Vec<(Time, Vec<f64>)> {
    exits(0, folder, &format!("forecast load.csv --predictions rows.csv {flags}"));
    let text = fs::read_to_string(folder.path().join("rows.csv")).unwrap();
    let rows = text.strip_prefix("timestamp,actual,p50,p90,p99\n").unwrap().lines().map(|line| {
        let (time, values) = line.split_once(',').unwrap();
        (time.parse().unwrap(), values.split(',').map(|value| value.parse().unwrap()).collect())
    });
    rows.collect()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn the_forecast_begins_where_the_history_ends_and_keeps_its_unit() {
    let folder = folder_with(60, (0..598).map(spiky));
    let found = result(&folder, "forecast load.csv --horizon 5m");
    let steps = found["forecast"].as_array().unwrap();
    assert_eq!(steps[0]["timestamp"], "2024-01-01T09:58:00Z");
    let medians: Vec<_> = steps.iter().map(|step| (number(&step["p50"]) / 600.0).round()).collect();
    assert_eq!(medians, [1.0, 1.0, 3.0, 1.0, 1.0]);
    assert!(number(&found["peak"]["p50"]) > 1500.0, "{}", found["peak"]);
    assert_eq!(found["periods_minutes"][0], 10);

    let text = exits(0, &folder, "forecast load.csv --horizon 5m --time-zone Asia/Tokyo");
    assert!(
        text.contains("Mon 1 Jan 2024 18:58") && text.contains("peak of the next 3 min"),
        "{text}"
    );
}

#[test]
fn a_prediction_knows_the_row_one_horizon_earlier_and_nothing_later() {
    for (step, horizon, rows_ahead) in [(60, "3m", 3), (300, "10m", 2)] {
        let changed = 900 * 60 / step as u32;
        let run = |factor: u32| {
            let value =
                |row| spiky(row).map(|value| value * if row >= changed { factor } else { 1 });
            predictions(
                &folder_with(step, (0..changed + 20).map(value)),
                &format!("--horizon {horizon}"),
            )
        };
        let (plain, surging) = (run(1), run(4));
        let first_difference = plain.iter().zip(&surging).find(|(a, b)| a.1[1..] != b.1[1..]);
        assert_eq!(first_difference.unwrap().0.0, START + (i64::from(changed) + rows_ahead) * step);
        let (time, last) = plain.last().unwrap();
        assert_eq!(*time, START + i64::from(changed + 19) * step);
        assert_eq!(last[0], f64::from(spiky(changed + 19).unwrap()));
        assert!(last[1..].is_sorted() && (last[1] - 600.0).abs() < 150.0, "{last:?}");
    }
}

#[test]
fn finer_steps_are_averaged_over_minutes_and_unknown_rows_are_left_out() {
    let folder = folder_with(10, (0..600).map(|row| (row / 6 != 70).then_some(40 + row % 2 * 20)));
    let rows = predictions(&folder, "--horizon 1m --model cheap");
    let minutes: Vec<_> = rows.iter().map(|(time, _)| (*time - START) / 60).collect();
    assert_eq!(minutes, (30..100).filter(|&minute| minute != 70).collect::<Vec<_>>());
    assert!(rows.iter().all(|(_, row)| row[0] == 50.0 && (row[1] - 50.0).abs() < 1.0), "{rows:?}");
}

#[test]
fn a_coarse_history_is_forecast_in_whole_steps() {
    let found = result(&folder_with(600, (0..100).map(spiky)), "forecast load.csv --horizon 15m");
    let steps = found["forecast"].as_array().unwrap();
    let times: Vec<_> = steps.iter().map(|step| &step["timestamp"]).collect();
    assert_eq!(times, ["2024-01-01T16:40:00Z", "2024-01-01T16:50:00Z"]);
    assert_eq!(found["peak"]["within_seconds"], 600);
    assert_eq!(found["peak"]["p90"], steps[0]["p90"]);
}

#[test]
fn the_evaluation_scores_the_same_rows_that_the_predictions_show() {
    let folder = folder_with(60, (0..400).map(spiky));
    let flags = "--horizon 2m --model ar --set ar.order=12";
    let rows: Vec<_> = predictions(&folder, flags).into_iter().map(|(_, row)| row).collect();
    let rows = &rows[rows.len() - 220..];
    let mean = |of: &dyn Fn(&[f64]) -> f64| rows.iter().map(|row| of(row)).sum::<f64>() / 220.0;
    let loss = |row: &[f64], column: usize, level: f64| {
        f64::max(level * (row[0] - row[column]), (1.0 - level) * (row[column] - row[0]))
    };
    let (load, squared) = (mean(&|row| row[0]), mean(&|row| (row[0] - row[1]).powi(2)));
    let variance = mean(&|row| (row[0] - load).powi(2));
    let expected = [
        ("scored", 220.0),
        ("z_rmse", (squared / variance).sqrt()),
        ("r2", 1.0 - squared / variance),
        ("accuracy", 1.0 - mean(&|row| (row[0] - row[1]).abs()) / load),
        ("within_10_percent", mean(&|row| f64::from((row[1] / row[0] - 1.0).abs() <= 0.1))),
        (
            "quantile_loss",
            mean(&|r| loss(r, 1, 0.5) + loss(r, 2, 0.9) + loss(r, 3, 0.99)) / 3.0 / load,
        ),
        ("p90_coverage", mean(&|row| f64::from(row[0] <= row[2]))),
        ("p99_coverage", mean(&|row| f64::from(row[0] <= row[3]))),
        ("lead_share", 1.0),
    ];
    let found = result(&folder, &format!("forecast load.csv --evaluate --warm-up 3h {flags}"));
    assert_eq!(found["models"][0]["parameters"]["order"], 12.0);
    for (name, value) in expected {
        let reported = number(&found["evaluation"]["models"][0][name]);
        // The z-score is by the whole history, whose deviation is nearly that of these rows.
        let allowed = if name == "z_rmse" { 0.01 * value } else { 1e-9 };
        assert!((reported - value).abs() < allowed, "{name}: {reported} against {value}");
    }
}

#[test]
fn every_model_is_evaluated_also_those_outside_the_league() {
    let folder = folder_with(60, (0..1000).map(spiky));
    let found = result(&folder, "forecast load.csv --horizon 3m --evaluate");
    let models = found["evaluation"]["models"].as_array().unwrap();
    let model = |name: &str| models.iter().find(|model| model["name"] == name).unwrap();
    assert_eq!(models.len(), 1 + foresail_forecast::model_names().len());
    assert!(
        number(&model("league")["quantile_loss"])
            < 0.1 * number(&model("last-value")["quantile_loss"])
    );
    assert!(
        number(&model("lstm")["training_seconds"]) > 0.0
            && number(&model("htm")["memory_bytes"]) > 1e4
    );
    assert!(model("sarsa")["lead_share"].is_null() && model("weekly")["r2"].is_null());
    let led: f64 = models.iter().filter_map(|model| model["lead_share"].as_f64()).sum();
    assert!((led - 1.0).abs() < 1e-9);
}

#[test]
fn a_short_history_says_when_it_will_be_ready() {
    let folder = folder_with(60, (0..12).map(spiky));
    let text = exits(0, &folder, "forecast load.csv --evaluate --plot page.html");
    assert!(text.contains("Still learning: the first forecast needs 18 min more"), "{text}");
    assert!(fs::read_to_string(folder.path().join("page.html")).unwrap().contains("18 min more"));
}

#[test]
fn the_plot_draws_the_band_and_keeps_a_name_as_text() {
    let folder = TempDir::new().unwrap();
    let rows =
        (0..200).map(|row| format!("{},{},7\n", START + i64::from(row) * 60, spiky(row).unwrap()));
    let text = "timestamp,<script>,other\n".to_owned() + &rows.collect::<String>();
    fs::write(folder.path().join("load.csv"), text).unwrap();
    assert!(exits(2, &folder, "forecast load.csv").contains("choose one with --service"));
    exits(0, &folder, "forecast load.csv --service <script> --plot page.html");
    let page = fs::read_to_string(folder.path().join("page.html")).unwrap();
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script"));
    assert_eq!(page.matches(r#"<path class="forecast" d="M"#).count(), 4);
}

#[test]
fn bad_usage_is_refused_with_its_cause() {
    let folder = folder_with(60, (0..100).map(spiky));
    for (flags, cause) in [
        ("--horizon 0m", "between 1m and 24h"),
        ("--horizon 2d", "between 1m and 24h"),
        ("--model prophet", "the models are last-value, daily"),
        ("--set ar.order=900", "order must be between 0 and 64"),
        ("--set ar.colour=1", "ar has no parameter"),
        ("--set order", "MODEL.NAME=NUMBER"),
        ("--evaluate --warm-up 1d", "leaves none of the 1 h 40 min"),
        ("--predictions load.csv", "already uses that file"),
    ] {
        let message = exits(2, &folder, &format!("forecast load.csv {flags}"));
        assert!(message.contains(cause), "{flags}: {message}");
    }
}
