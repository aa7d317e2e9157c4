//! What holds for a page without a browser. The tests in `browser/` look at it in one.

use foresail_backtest::{Backtest, Depth, Fleet, Price, Setup, synthetic};
use foresail_forecast::Roster;
use foresail_report::{InputNotes, fleet_page, service_page};
use foresail_scale::{Policy, Settings};
use foresail_series::{MINUTE, Series, Time, Unit};
use foresail_service::{Capacity, HpaSpec};

const MARKUP: &str = "</title></script><img src=x onerror=\"alert(1)\">\u{202e}\u{1b}";
const SECTIONS: [&str; 7] =
    ["verdict", "policies", "history", "tradeoff", "incidents", "input", "method"];

fn setup(policy: Policy) -> Setup {
    let capacity = Capacity::per_pod(synthetic::POD_CAPACITY).unwrap();
    let engine = Settings {
        policy,
        roster: Some(Roster::Only(vec!["last-value".to_owned()])),
        ..Settings::new(capacity, HpaSpec::stock(70, 1, 1000))
    };
    Setup { timeout: 0, ..Setup::new(engine) }
}

fn replay(name: &str, series: &Series, setup: Setup) -> Backtest {
    Backtest::run(name, series, setup, Depth::Main, &|_| {}).unwrap()
}

fn page_of(series: &Series, policy: Policy) -> String {
    let backtest = replay("web", series, setup(policy));
    service_page(&backtest, &backtest.summary(), InputNotes::default())
}

fn minutes(counts: Vec<f64>) -> Series {
    Series::new(Time::default(), MINUTE, Unit::Count, counts).unwrap()
}

fn has(page: &str, section: &str) -> bool {
    page.contains(&format!("<section id=\"{section}\""))
}

/// A service's page and a fleet's, with `text` wherever the user's words can go.
fn pages_with(text: &str) -> [String; 2] {
    let price = Price { currency: text.to_owned(), ..Price::default() };
    let setup = Setup { price, assumptions: vec![text.to_owned()], ..setup(Policy::HpaPlus) };
    let backtest = replay(text, &synthetic::web_shop(2).unwrap(), setup);
    let notes = InputNotes { facts: &[("column", text.to_owned())], warnings: &[text.to_owned()] };
    let fleet = Fleet { services: vec![backtest.summary()] };
    [service_page(&backtest, &backtest.summary(), notes), fleet_page(&fleet, notes)]
}

#[test]
fn words_from_the_input_add_no_tag_attribute_or_control_character() {
    for (plain, marked) in pages_with("web").iter().zip(pages_with(MARKUP)) {
        assert!(marked.contains("&lt;img src=x onerror=&quot;alert(1)&quot;&gt;"));
        for sign in ['<', '>', '"', '\u{202e}', '\u{1b}'] {
            assert_eq!(marked.matches(sign).count(), plain.matches(sign).count(), "{sign:?}");
        }
    }
}

#[test]
fn a_page_refers_to_nothing_outside_itself_and_forbids_it() {
    for page in pages_with("web") {
        assert!(page.contains("content=\"default-src 'none';"));
        let page = page.replace("createElementNS(\"http://www.w3.org/2000/svg", "");
        for reference in ["://", " src=", "url(", "@import", "import ", "<link"] {
            assert!(!page.contains(reference), "{reference}");
        }
        assert_eq!(page.matches("href=").count(), page.matches("href=\"#").count());
    }
}

#[test]
fn a_page_has_the_sections_that_its_history_can_fill() {
    let full = page_of(&synthetic::web_shop(2).unwrap(), Policy::HpaPlus);
    assert!(SECTIONS.iter().all(|section| has(&full, section)) && has(&full, "leaders"));
    for counts in [vec![], vec![600.0], vec![f64::NAN; 9], vec![0.0; 3000]] {
        let page = page_of(&minutes(counts), Policy::HpaPlus);
        assert!(has(&page, "verdict") && !has(&page, "day") && !has(&page, "tradeoff"));
        assert!(!page.contains("NaN%") && !page.contains("inf%"));
    }
}

#[test]
fn the_engines_own_worst_incident_is_shown_even_when_the_hpa_had_three_worse() {
    let backtest = {
        let mut backtest = replay("web", &synthetic::web_shop(4).unwrap(), setup(Policy::HpaPlus));
        backtest.engine.ticks.iter_mut().for_each(|tick| tick.unserved = 0.0);
        backtest.engine.ticks[5400].unserved = 1234.0;
        backtest
    };
    assert!(backtest.worst_incidents(3).iter().all(|incident| incident.unserved_engine == 0.0));
    let page = service_page(&backtest, &backtest.summary(), InputNotes::default());
    assert!(page.contains("HPA+: <b>1,234</b> unserved"));
}

#[test]
fn a_policy_without_models_has_no_leaders() {
    assert!(!has(&page_of(&synthetic::web_shop(2).unwrap(), Policy::Elascale), "leaders"));
}

#[test]
fn a_long_history_is_thinned_to_a_size_that_can_be_mailed() {
    let page = page_of(&synthetic::web_shop(64).unwrap(), Policy::HpaPlus);
    assert!(page.contains("down to steps of 2 min"));
    assert!(page.len() < 1_500_000, "{}", page.len());
}

#[test]
fn a_huge_fleet_lists_its_first_services_and_counts_them_all() {
    let summary = replay("web", &minutes(vec![600.0; 5]), setup(Policy::PHpa)).summary();
    let page = fleet_page(&Fleet { services: vec![summary; 5000] }, InputNotes::default());
    assert!(page.contains("5,000 services") && page.contains("the first 2,000"));
    assert!(page.len() < 1_000_000, "{}", page.len());
    assert!(fleet_page(&Fleet { services: vec![] }, InputNotes::default()).contains("no services"));
}

#[test]
fn the_page_ends_with_a_scaler_that_has_the_simulated_settings() {
    let page = page_of(&synthetic::web_shop(2).unwrap(), Policy::HpaPlus);
    let (_, last) = page.rsplit_once("<section id=").unwrap();
    let capacity = format!("podCapacity: {}", synthetic::POD_CAPACITY);
    for line in ["kind: PredictiveScaler", "policy: hpa-plus", "originalTarget: 70", &capacity] {
        assert!(last.contains(line), "{line}");
    }
}
