use std::fmt;

use serde::{Deserialize, Serialize};

/// A TensorRT version. Engine files know the build number; libraries may not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
    pub patch: u32,
    pub build: Option<u32>,
}

impl Version {
    pub fn release(self) -> [u32; 3] {
        [self.major, self.minor, self.patch]
    }

    /// Whether this is an engine's version from before TensorRT 10 changed its interface, and the
    /// runtime's is from after.
    pub fn predates_interface_of(self, runtime: Self) -> bool {
        self.major < 10 && runtime.major >= 10
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)?;
        if let Some(build) = self.build {
            write!(f, ".{build}")?;
        }
        Ok(())
    }
}
