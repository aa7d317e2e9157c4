//! The writes that no capacity depends on: a scaler's status, Events, record and profile. Each
//! scaler holds one place in the queue, and at its turn writes the newest of what is most pressing.

use std::collections::VecDeque;

use foresail_cluster::{Error, Kind, ProfileWrite, Scaler, Status};
use foresail_series::{MINUTE, Time};
use foresail_service::TICK;
use tracing::warn;

use super::pacer::{Lane, Ticket};
use super::world::{World, log, now};
use crate::control::{Control, Notice, Record};

const SAVE_PERIOD: i64 = 5 * MINUTE;
/// An Event that has waited this long is left to the log.
const EVENT_LIFE: i64 = MINUTE;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Item {
    Status,
    Record,
    Profile,
    Event,
}

pub(super) struct Paperwork {
    /// With its lane, and since when some status has been due.
    status: Option<(Status, Lane, Time)>,
    notices: VecDeque<(Time, Notice)>,
    /// With since when one has been due.
    profile: Option<(Box<ProfileWrite>, Time)>,
    save_at: Time,
    has_record: bool,
    ticket: Option<(Lane, Ticket)>,
}

impl Paperwork {
    pub fn new(has_record: bool) -> Self {
        let save_at = now() + if has_record { SAVE_PERIOD } else { TICK };
        Self {
            status: None,
            notices: VecDeque::new(),
            profile: None,
            save_at,
            has_record,
            ticket: None,
        }
    }

    /// `due` is the status that should replace the scaler's, if any should.
    pub fn report(&mut self, scaler: &Scaler, due: Option<Status>) {
        let since = self.status.take().map_or_else(now, |(.., since)| since);
        self.status = due.map(|status| {
            let lane = lane_of(&status, scaler.status.as_ref());
            (status, lane, since)
        });
    }

    pub fn keep_profile(&mut self, due: Option<Box<ProfileWrite>>) {
        if let Some(write) = due {
            let since = self.profile.take().map_or_else(now, |(_, since)| since);
            self.profile = Some((write, since));
        }
    }

    pub fn announce(&mut self, scaler: &Scaler, notice: Notice) {
        log(&scaler.meta, &notice);
        self.notices.push_back((now(), notice));
    }

    /// Ends when there is something to write, and its turn has come.
    pub async fn turn(&mut self, world: &World) {
        let Some((lane, _)) = self.most_pressing() else {
            self.ticket = None;
            return std::future::pending().await;
        };
        self.ticket.take_if(|(held, _)| lane < *held);
        let (_, ticket) = self.ticket.get_or_insert_with(|| (lane, world.writes.ticket(lane)));
        let _ = ticket.await;
        self.ticket = None;
    }

    /// To be called after [`turn`](Self::turn).
    pub async fn write(&mut self, world: &World, scaler: &Scaler, control: &mut Control) {
        match self.most_pressing().map(|(_, item)| item) {
            Some(Item::Status) => self.write_status(world, scaler, control).await,
            Some(Item::Record) => self.save(world, scaler, control.record()).await,
            Some(Item::Profile) => {
                if let Some((write, _)) = self.profile.take()
                    && let Err(cause) =
                        world.write_now(write.send(&world.cluster, &scaler.meta)).await
                {
                    warn!("{}: its profile was not saved: {cause}", scaler.meta.key());
                }
            }
            Some(Item::Event) => {
                let index = self.notices.iter().position(|(_, notice)| notice.warning);
                if let Some((_, notice)) = self.notices.remove(index.unwrap_or(0)) {
                    world.post(Kind::SCALER, &scaler.meta, notice).await;
                }
            }
            None => {}
        }
    }

    /// The caller has waited for a turn.
    pub async fn save(&mut self, world: &World, scaler: &Scaler, record: Record) {
        let (key, object) = (scaler.meta.key(), record.object(&scaler.meta));
        drop(record);
        let saved = if self.has_record {
            world.write_now(world.cluster.patch(&Kind::RECORD.at(&key), &object)).await
        } else {
            let path = Kind::RECORD.all_in(Some(&key.namespace));
            world.write_now(world.cluster.create(&path, &object)).await
        };
        self.save_at = now() + if saved.is_ok() { SAVE_PERIOD } else { MINUTE };
        match saved {
            Ok(_) => self.has_record = true,
            Err(cause) => {
                if matches!(cause, Error::NotFound(_) | Error::Conflict(_)) && world.is_leading() {
                    self.has_record = !self.has_record;
                }
                warn!("{key}: its record was not saved: {cause}");
            }
        }
    }

    async fn write_status(&mut self, world: &World, scaler: &Scaler, control: &mut Control) {
        let Some((status, ..)) = self.status.take() else { return };
        let (key, body) = (scaler.meta.key(), serde_json::json!(status));
        let path = Kind::SCALER.at(&key);
        match world.write_now(world.cluster.replace_status(&path, &scaler.meta.uid, body)).await {
            Ok(()) => control.published(status),
            Err(cause) => warn!("{key}: its status was not written: {cause}"),
        }
    }

    /// Within a lane, what has been due longest. An ordinary Event comes last.
    fn most_pressing(&mut self) -> Option<(Lane, Item)> {
        let now = now();
        self.notices.retain(|(time, _)| now - *time < EVENT_LIFE);
        let status = self.status.as_ref().map(|&(_, lane, since)| (lane, since, Item::Status));
        let record = (now >= self.save_at).then_some((Lane::Routine, self.save_at, Item::Record));
        let profile =
            self.profile.as_ref().map(|&(_, since)| (Lane::Routine, since, Item::Profile));
        let events = self.notices.iter().map(|(_, notice)| {
            (if notice.warning { Lane::News } else { Lane::Routine }, now, Item::Event)
        });
        let (lane, _, item) = events.chain(status).chain(record).chain(profile).min()?;
        Some((lane, item))
    }
}

fn lane_of(status: &Status, stored: Option<&Status>) -> Lane {
    fn state(status: &Status) -> (i64, Vec<&str>) {
        (status.observed_generation, status.conditions.iter().map(|c| &*c.reason).collect())
    }
    match stored {
        // Standbys export the metric from the status, so it is capacity.
        _ if status.gauge() != stored.map_or(0.0, Status::gauge) => Lane::Urgent,
        Some(stored) if state(stored) == state(status) => Lane::Routine,
        _ => Lane::News,
    }
}
