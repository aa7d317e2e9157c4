use foresail_forecast::{League, LeagueSettings};
use foresail_series::Time;

#[test]
fn steady_load_is_forecast_once_the_league_is_ready() {
    let mut league = League::new(LeagueSettings::default(), Time::default()).unwrap();
    while league.minutes_until_ready() > 0 {
        assert_eq!(league.forecast(Some(100.0)), None);
        league.observe(Some(100.0));
    }
    assert!((league.forecast(Some(100.0)).unwrap().peak.median() - 100.0).abs() < 1.0);
}
