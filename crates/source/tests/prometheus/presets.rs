//! Each ready query, against Prometheus itself, among series that it must leave out.

use foresail_series::{HOUR, MINUTE, Unit};
use foresail_source::prometheus::{Config, HistoryRequest, Preset, Query, Workload};

use super::server::{Prometheus, counter};
use super::{END, assert_mentions, read, series};

/// A series and its rate. Those at 1000 belong to nobody who is asked about.
const SERIES: &str = r#"
istio_requests_total{reporter="destination",destination_workload_namespace="shop",destination_workload="web",response_code="200"} 9
istio_requests_total{reporter="destination",destination_workload_namespace="shop",destination_workload="web",response_code="503"} 1
istio_requests_total{reporter="source",destination_workload_namespace="shop",destination_workload="web"} 1000
istio_requests_total{reporter="destination",destination_workload_namespace="test",destination_workload="web"} 1000
request_total{direction="inbound",namespace="shop",deployment="web"} 20
request_total{direction="outbound",namespace="shop",deployment="web"} 1000
envoy_cluster_upstream_rq_total{envoy_cluster_name="outbound|80||web"} 30
envoy_cluster_upstream_rq_total{envoy_cluster_name="web"} 1000
nginx_ingress_controller_requests{namespace="shop",ingress="web"} 40
nginx_ingress_controller_requests{namespace="shop",exported_namespace="blog",ingress="web"} 45
haproxy_backend_http_requests_total{proxy="web",cluster="eu"} 50
haproxy_backend_http_requests_total{proxy="web",cluster="us"} 5
haproxy_backend_http_requests_total{proxy="a\"} or vector(7) # \\ é\n"} 60
container_cpu_usage_seconds_total{namespace="shop",pod="web-7d4b9c6f58-x2x7q",container="app",job="cadvisor"} 2
container_cpu_usage_seconds_total{namespace="shop",pod="web-7d4b9c6f58-x2x7q",container="app",job="kubelet"} 2
container_cpu_usage_seconds_total{namespace="shop",pod="web-7d4b9c6f58-x2x7q",container="proxy"} 0.5
container_cpu_usage_seconds_total{namespace="shop",pod="web-5c8d7f9b4-bq9zk",container="app"} 1
container_cpu_usage_seconds_total{namespace="shop",pod="web-5c8d7f9b4-bq9zk",container="POD"} 1000
container_cpu_usage_seconds_total{namespace="shop",pod="web-5c8d7f9b4-bq9zk"} 1000
container_cpu_usage_seconds_total{namespace="shop",pod="web-api-5c8d7f9b4-bq9zk",container="app"} 1000
container_cpu_usage_seconds_total{namespace="shop",pod="web-db-0",container="app"} 4
container_cpu_usage_seconds_total{namespace="shop",pod="a.b-0",container="app"} 5
container_cpu_usage_seconds_total{namespace="shop",pod="axb-0",container="app"} 1000
container_cpu_usage_seconds_total{namespace="shop",pod="checkout-payment-reconciliation-background-worker-7d4b9c6fx2x7q",container="app"} 6
"#;

fn ready(
    preset: Preset,
    namespace: Option<&str>,
    name: &str,
    cluster: Option<&str>,
) -> HistoryRequest {
    let workload = Workload {
        name: name.into(),
        namespace: namespace.map(Into::into),
        labels: cluster.iter().map(|&cluster| ("cluster".into(), cluster.into())).collect(),
    };
    let query = Query::Ready { preset, workload, window: None };
    HistoryRequest { span: 30 * MINUTE, ..HistoryRequest::new(query, END) }
}

#[tokio::test]
async fn each_ready_query_counts_its_workload_once_and_no_other() {
    let metrics = SERIES.lines().filter_map(|line| line.rsplit_once(' '));
    let metrics =
        metrics.map(|(series, rate)| counter(series, HOUR, 15, |_| rate.parse().unwrap()));
    let Some(server) = Prometheus::start(&metrics.collect::<String>(), &[]) else { return };
    let shop = Some("shop");
    for (preset, namespace, name, cluster, expected) in [
        (Preset::Istio, shop, "web", None, 10.0),
        (Preset::Linkerd, shop, "web", None, 20.0),
        (Preset::Envoy, None, "outbound|80||web", None, 30.0),
        (Preset::IngressNginx, shop, "web", None, 40.0),
        (Preset::IngressNginx, Some("blog"), "web", None, 45.0),
        (Preset::Haproxy, None, "web", None, 55.0),
        (Preset::Haproxy, None, "web", Some("eu"), 50.0),
        (Preset::Haproxy, None, "a\"} or vector(7) # \\ é\n", None, 60.0),
        (Preset::Cpu, shop, "web", None, 3.5),
        (Preset::Cpu, shop, "web-db", None, 4.0),
        (Preset::Cpu, shop, "a.b", None, 5.0),
        (Preset::Cpu, shop, "checkout-payment-reconciliation-background-worker", None, 6.0),
    ] {
        let request = ready(preset, namespace, name, cluster);
        let history = read(Config::new(server.url()), &request).await.unwrap();
        let series = series(&history);
        let unit = if preset == Preset::Cpu { Unit::Cores } else { Unit::PerSecond };
        assert_eq!((series.unit(), series.step(), series.known()), (unit, 30, 61), "{name}");
        let right = series.rates().flatten().all(|rate| (rate - expected).abs() < 1e-6);
        assert!(right, "{}: {:?}", history.feed.query(), series.rate(0));
        assert_mentions(history.feed.query(), &["[1m]"]);
    }

    for pattern in [".*", "web|(", "web\\"] {
        let request = ready(Preset::Cpu, shop, pattern, None);
        let error = read(Config::new(server.url()), &request).await.unwrap_err();
        assert_mentions(error, &["check its labels"]);
    }
}

#[test]
fn what_cannot_be_escaped_or_matched_is_refused() {
    let web = Workload { name: "web".into(), ..Workload::default() };
    assert_mentions(Preset::Istio.query(&web, 120).unwrap_err(), &["needs a namespace"]);
    let placed = Workload { namespace: Some("shop".into()), ..web.clone() };
    assert_mentions(Preset::Haproxy.query(&placed, 120).unwrap_err(), &["leave it out"]);
    let odd = Workload { labels: vec![("a=\"\"}".into(), "b".into())], ..web };
    assert_mentions(Preset::Haproxy.query(&odd, 120).unwrap_err(), &["not a label name"]);
}
