//! The JSON of monitoring systems.

use foresail_series::Unit;
use serde_json::json;

use super::*;

fn matrix(result: &serde_json::Value) -> String {
    json!({"status": "success", "data": {"resultType": "matrix", "result": result}}).to_string()
}

#[test]
fn each_prometheus_series_is_a_service() {
    let values = json!([[START, "1.5"], [START + 30, "NaN"], [START + 90, "4"]]);
    let input = read(matrix(&json!([
        {"metric": {"app": "web"}, "values": values},
        {"metric": {}, "value": [START, "2"]},
    ])));
    assert_eq!(names(&input), ["{app=\"web\"}", "query"]);
    let series = &input.traces[0].series;
    assert_eq!((series.unit(), series.step()), (Unit::PerSecond, 30));
    assert_eq!(shown(series), "1.5 ? ? 4");
}

#[test]
fn a_prometheus_counter_needs_its_flag() {
    let values = json!([[START, "100"], [START + 10, "150"], [START + 20, "250"]]);
    let text = matrix(&json!([{"metric": {"__name__": "hits_total"}, "values": values}]));
    assert_refused(&text, &["\"hits_total\"", "--counter"]);
    let input = read_with(text, &Options { counter: true, ..Options::default() });
    assert_eq!(shown(only(&input)), "5 10");
}

#[test]
fn an_empty_result_is_an_empty_history_and_an_error_is_passed_on() {
    let input = read(matrix(&json!([])));
    assert!(only(&input).is_empty());
    assert_warns(&input, &["no series"]);
    assert_refused(r#"{"status":"error","error":"query timed out"}"#, &["query timed out"]);
    assert_refused(r#"{"data":{"result":[{"values":[[1,"#, &["JSON", "line 1"]);
    assert_refused("```json\n{\n}\n```", &["JSON", "other text before line 2"]);
    assert_refused(r#"{"kind":"Pod"}"#, &["Prometheus, CloudWatch or Datadog"]);
}

#[test]
fn cloudwatch_statistics_prefer_the_sum() {
    let point = |time, sum| json!({"Timestamp": time, "Sum": sum, "Average": 1, "Unit": "Count"});
    let points = [point("2024-03-15T13:05:00+00:00", 600), point("2024-03-15T13:00:00+00:00", 300)];
    let text = json!({"Label": "RequestCount", "Datapoints": points}).to_string();
    let input = read(&text);
    assert_eq!(only(&input).rates().collect::<Vec<_>>(), [Some(1.0), Some(2.0)]);
    assert_eq!((names(&input), input.warnings.len()), (vec!["RequestCount"], 0));

    let average = Options { value_columns: vec!["average".into()], ..Options::default() };
    assert_warns(&read_with(text, &average), &["Average of RequestCount", "does not look like"]);
}

#[test]
fn pages_of_cloudwatch_metric_data_are_joined() {
    let page = |times: &[&str], values: &[f64]| json!({"Id": "m1", "Label": "RequestCount", "Timestamps": times, "Values": values});
    let pages = [
        page(&["2024-03-15T13:02:00Z", "2024-03-15T13:01:00Z"], &[3.0, 2.0]),
        page(&["2024-03-15T13:00:00Z"], &[1.0]),
    ];
    let input = read(json!({"MetricDataResults": pages, "NextToken": "more"}).to_string());
    assert_eq!((shown(only(&input)).as_str(), only(&input).unit()), ("1 2 3", Unit::Count));
    assert_warns(&input, &["only one page"]);
}

#[test]
fn a_datadog_query_says_whether_it_counts() {
    for (function, unit) in [("as_count", Unit::Count), ("as_rate", Unit::PerSecond)] {
        let query = format!("sum:trace.http.request.hits{{*}}.{function}()");
        let points = json!([[START as f64 * 1e3, 40.0], [(START + 20) * 1000, null]]);
        let series = json!([{"expression": query, "pointlist": points}]);
        let input = read(json!({"query": query, "series": series, "error": null}).to_string());
        assert_eq!((shown(only(&input)).as_str(), only(&input).unit()), ("40 ?", unit));
    }
}

#[test]
fn a_datadog_series_keeps_its_stated_interval() {
    for interval in [json!(20), json!(20.0), json!("20")] {
        let series = json!([{"interval": interval, "pointlist": [[START, 1], [START + 60, 2]]}]);
        assert_eq!(shown(only(&read(json!({"series": series}).to_string()))), "1 ? ? 2");
    }
}
