//! Pieces that the pages about a backtest share, whether of one service or of many.

use foresail_backtest::{Advice, Role};
use maud::{Markup, html};

use crate::parts::{brand, section, tile};

/// The style sheet's name for a policy, which gives it one colour throughout.
pub fn class_of(role: Role) -> &'static str {
    match role {
        Role::Today => "today",
        Role::Retuned => "retuned",
        Role::Cron => "cron",
        Role::Engine => "engine",
        Role::Oracle => "oracle",
        Role::FirstStep | Role::Bold => "engine variant",
        Role::NetAlone | Role::BoldAlone => "today variant",
    }
}

/// The policy that is set against today's HPA.
pub fn challenger(advice: Advice) -> Role {
    if advice == Advice::RetuneHpa { Role::Retuned } else { Role::Engine }
}

pub fn masthead(name: &str, scope: &str) -> Markup {
    html! {
        header {
            (brand("backtest"))
            h1 { bdi { (name) } }
            p.scope { (scope) }
            p.scope {
                "Past traffic, replayed to see how well Kubernetes' autoscaler (the HPA) matched pods to it, "
                "and what would have done better."
            }
        }
    }
}

pub fn cost_tile(change: Markup) -> Markup {
    tile("Overall cost", change, "pod spend, plus a charge for what went unserved")
}

pub fn method() -> Markup {
    let content = html! {
        div.columns {
            p {
                b { "A simulation, not a measurement. " }
                "The history was replayed in ticks of 15 seconds against a model of the service: pods take time to "
                "start, metrics arrive late, and a request that waits too long for a pod is unserved. The HPA follows "
                "the rules of the Kubernetes controller. Gaps in the history count for and against nobody."
            }
            p {
                b { "Who knew what. " }
                "Foresail saw only the past at each tick. The retuned HPA and the cron schedule were chosen with "
                "hindsight, which flatters them. The oracle knows the future, so it is a bound and not an option."
            }
            p {
                b { "Cost and money. " }
                "Overall cost is pod time plus a charge in pod time for each unserved request, so that no policy wins "
                "by dropping traffic. Only pod spend is money, and it is saved only if nodes go too."
            }
        }
    };
    section("method", "Method", "", content)
}
