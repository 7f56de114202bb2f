//! A period in which something is off.

use lorebook_api::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Location, Target};

/// What a rule turns off.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Switch {
    /// Delivery, capture and the MCP tools.
    Lorebook,
    Capture,
}

/// A rule that has ended is kept, so that what happened under it is never imported.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    pub switch: Switch,
    pub target: Target,
    pub since: Timestamp,
    pub until: Option<Timestamp>,
    /// The locations that have been turned on inside it.
    pub exceptions: Vec<Exception>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Exception {
    pub target: Target,
    pub since: Timestamp,
}

impl Rule {
    pub fn is_in_force(&self) -> bool {
        self.until.is_none()
    }

    pub(super) fn applies_to(&self, location: &Location) -> bool {
        self.is_in_force() && self.target.may_hold(location) && self.excepts(location).is_none()
    }

    /// Capture that is off everywhere follows the setting `capture.enabled`, which has none.
    pub(super) fn takes_exceptions(&self) -> bool {
        self.switch == Switch::Lorebook || self.target != Target::Everywhere
    }

    /// When `location` was off by this rule, were it inside the rule's target.
    pub(super) fn period_for(&self, location: &Location) -> std::ops::RangeInclusive<Timestamp> {
        self.since..=self.until.into_iter().chain(self.excepts(location)).min().unwrap_or(Timestamp::MAX)
    }

    fn excepts(&self, location: &Location) -> Option<Timestamp> {
        self.exceptions
            .iter()
            .filter(|exception| exception.target.holds(location))
            .map(|exception| exception.since)
            .min()
    }
}

impl std::fmt::Display for Rule {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let what = if self.switch == Switch::Capture { "capture is" } else { "Lorebook is" };
        write!(formatter, "{what} off {}", self.target)?;
        self.exceptions.iter().try_for_each(|exception| write!(formatter, ", but not {}", exception.target))
    }
}
