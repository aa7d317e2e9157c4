use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

const MOST_SHARDS: u32 = 10_000;

/// One of the parts of a scan, written `I/N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    pub(crate) index: u32,
    pub(crate) count: u32,
}

impl Shard {
    /// By the name alone, so that shards agree though HPAs come and go between their starts.
    pub fn holds(self, name: &str) -> bool {
        // FNV-1a, since the standard library's hash may differ between builds.
        let hash = name.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        });
        (hash ^ (hash >> 32)) % u64::from(self.count) == u64::from(self.index)
    }
}

/// Shard N is shard 0, so they may be counted from either 0 or 1.
impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers =
            text.split_once('/').and_then(|(i, n)| i.parse::<u32>().ok().zip(n.parse().ok()));
        match numbers {
            Some((index, count @ 1..=MOST_SHARDS)) if index <= count => {
                Ok(Self { index: index % count, count })
            }
            _ => Err(format!("write I/N, such as 0/4, with I up to N and N up to {MOST_SHARDS}")),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_divide_the_workloads_evenly_however_they_are_counted() {
        for indexes in [[0, 1, 2, 3], [1, 2, 3, 4]] {
            let shards = indexes.map(|index| format!("{index}/4").parse::<Shard>().unwrap());
            let names = || (0..1000).map(|number| format!("shop/web-{number}"));
            assert!(names().all(|name| shards.iter().filter(|it| it.holds(&name)).count() == 1));
            let sizes = shards.map(|shard| names().filter(|name| shard.holds(name)).count());
            assert!(sizes.iter().all(|size| (200..300).contains(size)), "{sizes:?}");
        }
        assert!(["5/4", "0/0", "1", "-1/4", "a/b"].iter().all(|it| it.parse::<Shard>().is_err()));
    }
}
