//! Short lists of options, spelled once for flags, saved files and the window.

pub trait Choice: Copy + PartialEq + 'static {
    const ALL: &'static [Self];

    /// Returns the name that the window shows.
    fn label(self) -> &'static str;

    fn help(self) -> &'static str;
}

impl Choice for bool {
    const ALL: &'static [Self] = &[false, true];

    fn label(self) -> &'static str {
        if self { "On" } else { "Off" }
    }

    fn help(self) -> &'static str {
        if self { "Switch it on" } else { "Switch it off" }
    }
}

/// Declares a [`Choice`]. Each variant is `Name = ("flag-value", "Label")`, its doc comment is its
/// help, and the first is the default.
macro_rules! choice {
    (
        $(#[$meta:meta])*
        $name:ident { $(#[doc = $help:literal] $variant:ident = ($flag:literal, $label:literal),)+ }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[derive(clap::ValueEnum, serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $(#[doc = $help] #[value(name = $flag)] #[serde(rename = $flag)] $variant,)+
        }

        impl $crate::util::choice::Choice for $name {
            const ALL: &'static [Self] = &[$(Self::$variant),+];

            fn label(self) -> &'static str {
                match self { $(Self::$variant => $label),+ }
            }

            fn help(self) -> &'static str {
                match self { $(Self::$variant => $help.trim_start()),+ }
            }
        }

        impl Default for $name {
            fn default() -> Self {
                <Self as $crate::util::choice::Choice>::ALL[0]
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(match self { $(Self::$variant => $flag),+ })
            }
        }
    };
}

pub(crate) use choice;
