//! What this machine's user has decided: where Lorebook is on, and which repositories reach a team's server.
//!
//! It is a file in the home and no part of any store, so that no login, restore or erasure can undo it.

mod file;
mod location;
mod projects;
mod rule;

use std::ops::RangeInclusive;
use std::path::Path;

use lorebook_api::Timestamp;
use serde::{Deserialize, Serialize};

pub use file::{is_unrecorded, mark_unrecorded};
pub use location::{Location, Target};
pub use rule::{Exception, Rule, Switch};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Policy {
    rules: Vec<Rule>,
    links: Vec<Link>,
    /// The stores whose own capture switches have been copied into the rules.
    migrated: Vec<String>,
}

/// A server, and the organisation on it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Team {
    pub url: String,
    pub organisation: String,
}

/// A repository or a folder whose memory goes to a team's project.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub team: Team,
    pub target: Target,
    /// The project's id.
    pub project: String,
    /// The project's name when it was linked.
    pub name: String,
    /// Whether the server only had this folder already. Nothing is sent until the user links it.
    pub is_offer: bool,
}

impl Policy {
    /// The rules that keep `switch` off at `location`. Where Lorebook is off, so is capture.
    pub fn rules_against<'a>(&'a self, switch: Switch, location: &'a Location) -> impl Iterator<Item = &'a Rule> {
        let stops = move |rule: &&Rule| rule.switch == Switch::Lorebook || switch == Switch::Capture;
        self.rules.iter().filter(stops).filter(|rule| rule.applies_to(location))
    }

    pub fn allows(&self, switch: Switch, location: &Location) -> bool {
        self.rules_against(switch, location).next().is_none()
    }

    pub fn rules_in_force(&self) -> impl Iterator<Item = &Rule> {
        self.rules.iter().filter(|rule| rule.is_in_force())
    }

    /// When nothing could be captured at `location`. While it is off, that is all of time.
    pub fn off_periods(&self, location: &Location, folder: Option<&Path>) -> Vec<RangeInclusive<Timestamp>> {
        if !self.allows(Switch::Capture, location) {
            return vec![Timestamp::MIN..=Timestamp::MAX];
        }
        // Nothing tells which repository was in a folder that has gone, or that is younger than the rule.
        let created = folder.map(|folder| crate::created_at(folder).or(folder.exists().then_some(Timestamp::MIN)));
        let is_unknown = |rule: &Rule| {
            rule.target.is_of_repositories() && created.is_some_and(|at| at.is_none_or(|at| at > rule.since))
        };
        let period = |rule: &Rule| {
            let period = rule.period_for(location);
            if rule.target.may_hold(location) {
                return Some(period);
            }
            is_unknown(rule).then(|| *period.start()..=created.flatten().unwrap_or(Timestamp::MAX).min(*period.end()))
        };
        self.rules.iter().filter_map(period).collect()
    }

    pub fn turn_off(&mut self, switch: Switch, target: Target, since: Timestamp) {
        // An exception is not withdrawn but overruled, which keeps the time in which it held.
        let is_so_already = |rule: &Rule| rule.switch == switch && rule.target == target && rule.exceptions.is_empty();
        if !self.rules_in_force().any(is_so_already) {
            self.rules.push(Rule { switch, target, since, until: None, exceptions: Vec::new() });
        }
    }

    /// Ends the rules about `target`, and makes it an exception to those that are wider. `location` is inside it.
    pub fn turn_on(&mut self, switch: Switch, target: &Target, location: &Location, now: Timestamp) {
        for rule in self.rules.iter_mut().filter(|rule| rule.switch == switch && rule.is_in_force()) {
            if rule.target.is_same_as(target) {
                rule.until = Some(now);
            } else if rule.applies_to(location) && rule.takes_exceptions() {
                rule.exceptions.push(Exception { target: target.clone(), since: now });
            }
        }
    }

    /// The link or the offer of the nearest folder that has one, and that folder.
    pub fn link_at<'a>(&'a self, team: &Team, location: &'a Location) -> Option<(&'a Link, &'a str)> {
        location.own_levels().iter().find_map(|ids| {
            let link = self.links_to(team).find(|link| ids.iter().any(|id| link.target.is_proved_by(id)));
            link.zip(location::path_among(ids))
        })
    }

    /// The projects that `location` is linked to, on any server.
    pub fn projects_at(&self, location: &Location) -> Vec<String> {
        let links = self.links.iter().filter_map(|link| self.link_at(&link.team, location));
        links.filter(|(link, _)| !link.is_offer).map(|(link, _)| link.project.clone()).collect()
    }

    pub fn links_to<'a>(&'a self, team: &Team) -> impl Iterator<Item = &'a Link> + use<'a> {
        let team = team.clone();
        self.links.iter().filter(move |link| link.team == team)
    }

    pub fn link(&mut self, link: Link) {
        self.unlink(&link.team, &link.target);
        self.links.push(link);
    }

    /// Says whether there was a link or an offer.
    pub fn unlink(&mut self, team: &Team, target: &Target) -> bool {
        let before = self.links.len();
        self.links.retain(|link| link.team != *team || !link.target.is_same_as(target));
        self.links.len() < before
    }

    pub fn unlink_project(&mut self, team: &Team, project: &str) {
        self.links.retain(|link| link.team != *team || link.project != project);
    }

    pub fn has_migrated(&self, store: &str) -> bool {
        self.migrated.iter().any(|migrated| migrated == store)
    }

    /// Takes over what was off in `store`, which says nothing of since when, and the links that it had.
    pub fn migrate(&mut self, store: &str, off: Vec<Target>, offers: Vec<Link>) {
        if self.has_migrated(store) {
            return;
        }
        self.migrated.push(store.to_owned());
        for target in off {
            self.turn_off(Switch::Capture, target, Timestamp::UNIX_EPOCH);
        }
        for offer in offers {
            if !self.links_to(&offer.team).any(|link| link.target.is_same_as(&offer.target)) {
                self.links.push(offer);
            }
        }
    }
}
