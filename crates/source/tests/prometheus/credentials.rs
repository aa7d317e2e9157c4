//! Credentials reach the server, and go nowhere else.

use std::fs;

use foresail_series::HOUR;
use foresail_source::prometheus::{Auth, AwsKeys, AwsSource, Client, Config, Error, SecretSource};
use serde_json::json;

use super::mock::{Call, Mock, QUERY, ok, read_once, read_point, refusal, reply};
use super::{END, assert_mentions, read, request};

fn with(mock: &Mock, auth: Auth) -> Config {
    Config { auth: Some(auth), ..mock.config() }
}

fn authorizations(mock: &Mock) -> Vec<String> {
    mock.calls().iter().map(|call| call.header("authorization").unwrap().to_owned()).collect()
}

#[tokio::test]
async fn a_token_file_is_read_again_for_each_request() {
    let mock = Mock::start(Call::steady);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("token");
    let client = Client::new(with(&mock, Auth::Bearer(SecretSource::File(path.clone())))).unwrap();
    assert_mentions(read_point(&client).await.unwrap_err(), &["cannot read", "token"]);
    for token in ["first\n", "\u{feff}second\r\n"] {
        fs::write(&path, token).unwrap();
        read_point(&client).await.unwrap();
    }
    assert_eq!(authorizations(&mock), ["Bearer first", "Bearer second"]);
}

#[cfg(unix)]
#[tokio::test]
async fn a_token_command_runs_again_only_when_its_token_is_refused() {
    let mock = Mock::start(|call| match call.number {
        2 | 4.. => reply(401, "", "expired"),
        _ => call.steady(),
    });
    let folder = tempfile::tempdir().unwrap();
    let command = format!("cd '{}'; printf x >> runs; cat runs", folder.path().display());
    let client =
        Client::new(with(&mock, Auth::Bearer(SecretSource::Command(command.into())))).unwrap();
    for _ in 0..3 {
        read_point(&client).await.unwrap();
    }
    assert!(matches!(read_point(&client).await, Err(Error::Denied { .. })));
    let tokens = ["x", "x", "x", "xx", "xx", "xxx"].map(|token| format!("Bearer {token}"));
    assert_eq!(authorizations(&mock), tokens);
}

#[cfg(unix)]
#[tokio::test]
async fn a_token_command_that_goes_wrong_is_named_and_not_quoted() {
    let mock = Mock::start(Call::steady);
    for (command, timeout, cause) in [
        ("echo hunter2; exit 3", 30_000, "failed (exit status: 3)"),
        ("true hunter2", 30_000, "empty"),
        ("echo hunter2; echo more", 30_000, "line break"),
        ("head -c 100000 /dev/zero", 30_000, "more than 64 KiB"),
        ("exec sleep 5", 100, "did not finish"),
    ] {
        let mut config = with(&mock, Auth::Bearer(SecretSource::Command(command.into())));
        config.limits.timeout = std::time::Duration::from_millis(timeout);
        let error = read_once(config).await.unwrap_err().to_string();
        assert!(error.contains(cause) && !error.contains("hunter2"), "{error}");
    }
    assert!(mock.calls().is_empty());
}

#[cfg(unix)]
#[tokio::test]
async fn sigv4_signs_with_the_keys_that_a_command_prints() {
    let mock = Mock::start(Call::steady);
    let keys =
        json!({"Version": 1, "AccessKeyId": "AKID", "SecretAccessKey": "k", "SessionToken": "t"});
    let keys = AwsSource::Command(format!("echo '{keys}'").into());
    read_once(with(&mock, Auth::SigV4 { region: "eu-west-1".into(), keys })).await.unwrap();
    let call = &mock.calls()[0];
    let day = &call.header("x-amz-date").unwrap()[..8];
    let start = format!(
        "AWS4-HMAC-SHA256 Credential=AKID/{day}/eu-west-1/aps/aws4_request, \
         SignedHeaders=host;x-amz-date;x-amz-security-token, Signature="
    );
    assert_mentions(call.header("authorization").unwrap(), &[&start]);
    assert_eq!(call.header("x-amz-security-token"), Some("t"));
}

#[tokio::test]
async fn no_secret_is_shown_even_when_the_server_repeats_it() {
    let keys = AwsKeys {
        access_key_id: "hunter2-id".into(),
        secret_access_key: "hunter2-key".into(),
        session_token: Some("hunter2-session".into()),
    };
    let answers: [fn(&Call, String) -> String; 4] = [
        |_, echo| reply(403, "", &echo),
        |_, echo| refusal(400, "bad_data", &echo),
        |_, echo| reply(502, "", &format!("<title>{echo}</title>")),
        |call, echo| {
            let mut body = call.matrix(|_| Some(1));
            body["warnings"] = json!(
                (!call.is_scrape_probe() && call.times().contains(&END.unix())).then_some([echo])
            );
            ok(body)
        },
    ];
    for (login, auth) in [
        ("ada:hunter2%2Fword@", None),
        ("", Some(Auth::Bearer(SecretSource::Value("hunter2-token".into())))),
        ("", Some(Auth::SigV4 { region: "eu-west-1".into(), keys: AwsSource::Keys(keys) })),
    ] {
        for answer in answers {
            let mock = Mock::start(move |call| {
                let headers = ["x-api-key", "x-amz-security-token", "authorization"];
                let headers = headers.map(|name| call.header(name).unwrap_or_default());
                answer(
                    call,
                    format!("echo {} {}", &call.url.query().unwrap()[..50], headers.join(" ")),
                )
            });
            let config = Config {
                url: (mock.url.replace("//", &format!("//{login}")) + "?key=hunter2+in/url").into(),
                headers: vec![("X-Api-Key".into(), "hunter2-header".into())],
                parameters: vec![("sig".into(), "hunter2=param".into())],
                auth: auth.clone(),
                ..mock.config()
            };
            let client = Client::new(config.clone()).unwrap();
            let outcome = read(config.clone(), &request(QUERY, 2 * HOUR)).await;
            let shown = format!("{config:?} {client:?} {outcome:?}");
            assert_mentions(&shown, &["echo key=***&sig=***"]);
            let basic = "YWRhOmh1bnRlcjIvd29yZA==";
            assert!(!shown.contains("hunter2") && !shown.contains(basic), "{shown}");

            let call = &mock.calls()[0];
            assert_eq!(call.parameter("key").unwrap(), "hunter2 in/url");
            assert_eq!(call.header("x-api-key"), Some("hunter2-header"));
            assert_eq!(call.header("authorization").unwrap().ends_with(basic), auth.is_none());
        }
    }
}

#[tokio::test]
async fn a_redirect_is_followed_only_within_the_origin() {
    let token = || Auth::Bearer(SecretSource::Value("hunter2".into()));
    let moved = Mock::start(|call| match call.url.path() {
        "/new/api/v1/query_range" => call.steady(),
        _ => reply(308, "location: /new/api/v1/query_range\r\n", ""),
    });
    read_once(with(&moved, token())).await.unwrap();
    assert_eq!(authorizations(&moved), ["Bearer hunter2"; 2]);

    let elsewhere = Mock::start(Call::steady);
    let location = format!("location: {}/login?code=swordfish\r\n", elsewhere.url);
    let sending = Mock::start(move |_| reply(307, &location, ""));
    let error = read_once(with(&sending, token())).await.unwrap_err().to_string();
    assert!(error.contains(&elsewhere.url) && !error.contains("swordfish"), "{error}");
    assert!(elsewhere.calls().is_empty());

    let circling = Mock::start(|_| reply(302, "location: /again\r\n", ""));
    assert_mentions(read_once(circling.config()).await.unwrap_err(), &["more than 5 redirects"]);
}

#[test]
fn a_header_cannot_smuggle_another_and_two_logins_are_refused() {
    let local = || Config::new("http://localhost");
    let header =
        |name: &str, value: &str| Config { headers: vec![(name.into(), value.into())], ..local() };
    let token = Some(Auth::Bearer(SecretSource::Value("hunter2".into())));
    for (config, cause) in [
        (header("X-Key", "hunter2\r\nX-Other: 1"), "line break"),
        (header("Bearer hunter2", ""), "header's name"),
        (Config { tenant: Some("a\nb".into()), ..local() }, "line break"),
        (Config { auth: token.clone(), ..header("authorization", "hunter2") }, "twice"),
        (Config { auth: token, ..Config::new("http://ada:hunter2@localhost") }, "twice"),
    ] {
        let error = Client::new(config).unwrap_err().to_string();
        assert!(error.contains(cause) && !error.contains("hunter2"), "{error}");
    }
}
