//! Public traces and real exports, from the folder that FORESAIL_DATA names.

use std::fs;
use std::io::Read;
use std::path::Path;

use flate2::read::GzDecoder;
use foresail_prerequisites::data;
use foresail_series::Unit;
use foresail_source::file::Location;

use super::*;

fn open(path: &Path, options: &Options) -> Result<Input, file::Error> {
    file::read(Location::Path(path), options, &|_, _| {})
}

/// The first timestamp, the rows and each column's sum, by other means than the reader's.
fn tally(path: &Path) -> (Time, usize, Vec<u64>) {
    let (bytes, mut text) = (fs::read(path).unwrap(), String::new());
    match path.extension().is_some_and(|extension| extension == "gz") {
        true => GzDecoder::new(&bytes[..]).read_to_string(&mut text).unwrap(),
        false => (&bytes[..]).read_to_string(&mut text).unwrap(),
    };
    let rows: Vec<_> = text.lines().skip(1).map(|line| line.split_once(',').unwrap()).collect();
    let mut sums = vec![0; rows[0].1.split(',').count()];
    for (_, cells) in &rows {
        for (sum, cell) in sums.iter_mut().zip(cells.split(',')) {
            *sum += cell.parse::<u64>().unwrap();
        }
    }
    (rows[0].0.parse().unwrap(), rows.len(), sums)
}

#[test]
fn every_trace_is_read_with_no_flag_and_keeps_every_request() {
    let Some(data) = data() else { return };
    let folders = ["traces", "scored", "fleet"].map(|name| fs::read_dir(data.join(name)).unwrap());
    let paths: Vec<_> = folders.into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    for path in paths {
        let input = open(&path, &Options::default()).unwrap();
        let (start, rows, sums) = tally(&path);
        let found = input.traces.iter().map(|trace| {
            let series = &trace.series;
            (series.start(), series.known(), series.total().round() as u64)
        });
        let expected = sums.into_iter().map(|sum| (start, rows, sum));
        assert_eq!(found.collect::<Vec<_>>(), expected.collect::<Vec<_>>(), "{path:?}");
        let foreseen =
            |w: &String| w.starts_with("there is no row") || w.starts_with("nothing says");
        assert!(input.warnings.iter().all(foreseen), "{path:?}: {:?}", input.warnings);
    }
}

#[test]
fn real_exports_are_read_and_what_is_not_load_is_said_to_be() {
    let Some(exports) = data().map(|data| data.join("exports")) else { return };
    let plainly = |name| open(&exports.join(name), &Options::default());
    let steps = |input: &Input| input.traces.iter().map(|t| t.series.step()).collect::<Vec<_>>();

    for (name, expected) in [
        ("cloudwatch_get_metric_statistics.json", vec![60]),
        ("datadog_query.json", vec![20]),
        ("grafana_series_as_rows.csv", vec![15, 30]),
    ] {
        let input = plainly(name).unwrap();
        assert_eq!(steps(&input), expected, "{name}");
        assert_warns(&input, &["does not look like a measure of requests"]);
    }

    let locust = plainly("locust_stats_history.csv").unwrap();
    assert_eq!((names(&locust), steps(&locust)), (vec!["Aggregated"], vec![1]));
    assert_eq!((only(&locust).unit(), only(&locust).known()), (Unit::PerSecond, 276));
    assert!(locust.understood.contains(&("column", "\"Requests/s\"".to_owned())));

    let name = "prometheus_query_range.json";
    assert_mentions(&plainly(name).unwrap_err().to_string(), &["--counter"]);
    let rates = open(&exports.join(name), &Options { counter: true, ..Options::default() });
    assert_eq!(shown(&rates.unwrap().traces[0].series), "11 11");
}
