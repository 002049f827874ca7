//! Phosphor icons. `scripts/make_fonts.py` bundles those that are named here.

pub const ARROWS_LEFT_RIGHT: &str = "\u{E0A0}";
pub const ARROW_COUNTER_CLOCKWISE: &str = "\u{E038}";
pub const ARROW_UP: &str = "\u{E08E}";
pub const CARET_DOWN: &str = "\u{E136}";
pub const CARET_RIGHT: &str = "\u{E13A}";
pub const CHECK: &str = "\u{E182}";
pub const COLUMNS: &str = "\u{E546}";
pub const COPY: &str = "\u{E1CA}";
pub const CPU: &str = "\u{E610}";
pub const CUBE: &str = "\u{E1DA}";
pub const DETECTIVE: &str = "\u{E83E}";
pub const DOTS_THREE: &str = "\u{E1FE}";
pub const DOWNLOAD_SIMPLE: &str = "\u{E20C}";
pub const FILE: &str = "\u{E230}";
pub const FOLDER: &str = "\u{E24A}";
pub const FOLDER_OPEN: &str = "\u{E256}";
pub const IMAGE: &str = "\u{E2CA}";
pub const INFO: &str = "\u{E2CE}";
pub const MAGNIFYING_GLASS: &str = "\u{E30C}";
pub const MOON: &str = "\u{E330}";
pub const PLUS: &str = "\u{E3D4}";
pub const SUN: &str = "\u{E472}";
pub const TRAY_ARROW_DOWN: &str = "\u{E010}";
pub const WARNING: &str = "\u{E4E0}";
pub const WARNING_CIRCLE: &str = "\u{E4E2}";
pub const X: &str = "\u{E4F6}";
