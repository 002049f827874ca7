//! Finds what is out of place or cut off in one frame.
//!
//! It knows nothing of the app. It reads what egui painted, the rectangles of egui's widgets, and
//! the accessibility tree. `docs/testing.md` lists the rules.

use std::collections::HashMap;

use egui::epaint::{ClippedShape, TextShape};
use egui::{Id, Pos2, Rangef, Rect, Role, Shape, Vec2, WidgetRect};
use egui_kittest::Harness;
use egui_kittest::kittest::NodeT;

/// Edges may differ by this many points, since egui rounds them to pixels.
const TOLERANCE: f32 = 1.0;
const ACROSS: usize = 0;
const DOWN: usize = 1;

/// One frame of a window.
pub struct Screen {
    window: Rect,
    widgets: Vec<Widget>,
    position_of_widget: HashMap<Id, usize>,
    scroll_areas: Vec<ScrollArea>,
    /// In the order of painting.
    fills: Vec<Fill>,
    /// In the order of painting.
    texts: Vec<Text>,
}

/// A control, a label, or a `Ui` that holds others.
struct Widget {
    placed: WidgetRect,
    role: Role,
    name: String,
    /// Whether a dialog or a menu lies over it.
    is_covered: bool,
    has_focus: bool,
}

/// A scroll area that has more along one axis than it can show.
struct ScrollArea {
    axis: usize,
    contents: Id,
    viewport: Rect,
}

/// A filled rectangle, such as a panel, a card or a button.
struct Fill {
    rect: Rect,
    clip: Rect,
    is_opaque: bool,
}

struct Text {
    /// All that it is meant to say.
    whole: String,
    /// The characters that were laid out, with a line for each row.
    shown: String,
    /// The bounds of its glyphs.
    ink: Rect,
    clip: Rect,
    /// How many fills were painted before it.
    fills_beneath: usize,
}

impl Screen {
    pub fn of<State>(harness: &Harness<State>) -> Self {
        let mut screen = Self {
            window: harness.ctx.content_rect(),
            widgets: widgets_of(harness),
            position_of_widget: HashMap::new(),
            scroll_areas: Vec::new(),
            fills: Vec::new(),
            texts: Vec::new(),
        };
        for (position, widget) in screen.widgets.iter().enumerate() {
            screen.position_of_widget.insert(widget.placed.id, position);
        }
        screen.scroll_areas = scroll_areas_among(&screen.widgets);
        for ClippedShape { shape, clip_rect, .. } in &harness.output().shapes {
            screen.add_shape(shape, clip_rect.intersect(screen.window));
        }
        assert!(!screen.texts.is_empty(), "no text was painted, so there is nothing to check");
        screen
    }

    /// One sentence for each fault.
    pub fn faults(&self) -> Vec<String> {
        let mut faults = self.overlapping_panels();
        for widget in &self.widgets {
            if widget.is_control() {
                faults.extend(self.outside_its_panel(widget).or(self.outside_its_card(widget)));
            }
        }
        for (position, text) in self.texts.iter().enumerate() {
            faults.extend(text.lost_number());
            faults.extend(self.clipped_number(text));
            faults.extend(self.spilled_text(text));
            faults.extend(self.overprinted_text(text, &self.texts[..position]));
        }
        faults
    }

    /// The texts that can be read in full without scrolling, from top to bottom.
    pub fn readable_texts(&self) -> Vec<&str> {
        let mut readable: Vec<&Text> = Vec::new();
        for text in &self.texts {
            if text.clip.expand(TOLERANCE).contains_rect(text.ink) {
                readable.push(text);
            }
        }
        readable.sort_by(|a, b| a.ink.top().total_cmp(&b.ink.top()));
        readable.into_iter().map(|text| text.shown.as_str()).collect()
    }

    /// A place to turn the wheel in each list or panel that is too long to be seen at once.
    pub fn places_to_scroll(&self) -> Vec<Pos2> {
        let areas = self.scroll_areas.iter().filter(|area| area.axis == DOWN);
        areas.map(|area| area.viewport.left_center() + Vec2::X).collect()
    }

    /// The panel that holds the control or label of this name.
    #[track_caller]
    pub fn panel_around(&self, name: &str) -> Rect {
        let widget = self.widgets.iter().find(|widget| widget.name == name);
        let panel = widget.and_then(|widget| self.panel_of(widget));
        panel.unwrap_or_else(|| panic!("no panel holds {name:?}")).placed.rect
    }

    fn add_shape(&mut self, shape: &Shape, clip: Rect) {
        match shape {
            Shape::Vec(shapes) => {
                for shape in shapes {
                    self.add_shape(shape, clip);
                }
            }
            // A shadow is blurred, and a thumbnail has a brush. Neither is a background.
            Shape::Rect(filled)
                if filled.blur_width == 0.0 && filled.brush.is_none() && filled.fill.a() > 0 =>
            {
                let is_opaque = filled.fill.is_opaque();
                self.fills.push(Fill { rect: filled.rect, clip, is_opaque });
            }
            Shape::Text(text) if text.visual_bounding_rect().is_positive() => {
                self.add_text(text, clip);
            }
            _ => {}
        }
    }

    fn add_text(&mut self, text: &TextShape, clip: Rect) {
        // A label that shortens its own text still gives all of it to screen readers.
        let place = text.galley.rect.translate(text.pos.to_vec2());
        let label = self.widgets.iter().find(|widget| {
            let rect = widget.placed.rect;
            widget.role == Role::Label
                && text.galley.text().contains('…')
                && rect.min.distance(place.min) + rect.max.distance(place.max) <= 2.0 * TOLERANCE
        });
        let rows: Vec<String> = text.galley.rows.iter().map(|row| row.text()).collect();
        self.texts.push(Text {
            whole: label.map_or(text.galley.text(), |label| &label.name).to_owned(),
            shown: rows.join("\n"),
            ink: text.visual_bounding_rect(),
            clip,
            fills_beneath: self.fills.len(),
        });
    }

    /// From the nearest to the outermost.
    fn ancestors<'a>(&'a self, widget: &'a Widget) -> impl Iterator<Item = &'a Widget> {
        let parent_of = move |child: &Widget| {
            let position = self.position_of_widget.get(&child.placed.parent_id)?;
            (child.placed.parent_id != child.placed.id).then(|| &self.widgets[*position])
        };
        std::iter::successors(parent_of(widget), move |&child| parent_of(child))
    }

    fn panel_of<'a>(&'a self, widget: &'a Widget) -> Option<&'a Widget> {
        self.ancestors(widget).find(|ancestor| ancestor.is_panel())
    }

    /// A panel whose contents are too wide is shifted, and its neighbour is drawn over it.
    fn overlapping_panels(&self) -> Vec<String> {
        let panels: Vec<&Widget> =
            self.widgets.iter().filter(|widget| widget.role == Role::Pane).collect();
        let mut faults = Vec::new();
        for (position, first) in panels.iter().enumerate() {
            for second in &panels[position + 1..] {
                let rects = [first, second].map(|panel| panel.placed.interact_rect);
                if first.placed.parent_id == second.placed.parent_id && overlap(rects[0], rects[1])
                {
                    faults.push(format!("The panels {:?} and {:?} overlap.", rects[0], rects[1]));
                }
            }
        }
        faults
    }

    fn outside_its_panel(&self, control: &Widget) -> Option<String> {
        let WidgetRect { rect, interact_rect: unclipped, .. } = control.placed;
        // A panel's rectangle grows with its contents, so only its unclipped part counts.
        let panel = self.panel_of(control).map_or(self.window, |panel| panel.placed.interact_rect);
        for axis in [ACROSS, DOWN] {
            if self.scrolls(control, axis) {
                continue;
            }
            for (what, bounds) in
                [("the window", self.window), ("its panel", panel), ("its visible part", unclipped)]
            {
                if !lies_within(rect.range_along(axis), bounds.range_along(axis)) {
                    return Some(format!("{control} reaches outside {what}, {bounds:?}."));
                }
            }
        }
        None
    }

    /// A card clips nothing, so it is known only as the background under a control's middle.
    fn outside_its_card(&self, control: &Widget) -> Option<String> {
        let rect = control.placed.interact_rect.intersect(self.window);
        if control.is_covered || !rect.is_positive() {
            return None;
        }
        let card = self.fills.iter().rfind(|fill| {
            fill.is_opaque
                && fill.visible().contains(rect.center())
                && fill.rect.height() > control.placed.rect.height() + 2.0 * TOLERANCE
        })?;
        if card.rect.expand(TOLERANCE).contains_rect(rect) {
            return None;
        }
        Some(format!("{control} reaches outside its card, {:?}.", card.rect))
    }

    fn scrolls(&self, widget: &Widget, axis: usize) -> bool {
        self.ancestors(widget).any(|ancestor| {
            let is_contents = |area: &ScrollArea| area.contents == ancestor.placed.id;
            self.scroll_areas.iter().any(|area| area.axis == axis && is_contents(area))
        })
    }

    fn clipped_number(&self, text: &Text) -> Option<String> {
        if numbers_in(&text.whole).is_empty() {
            return None;
        }
        let is_being_edited = self.widgets.iter().any(|widget| {
            // A number that has the keyboard is a text field, and scrolls with its caret.
            let is_open_number = widget.role == Role::SpinButton && widget.has_focus;
            (widget.role == Role::TextInput || is_open_number)
                && widget.placed.rect.expand(2.0 * TOLERANCE).contains_rect(text.clip)
        });
        // Where a table scrolls both ways, a text in its corner is cut by two bars.
        let middle = text.visible().center();
        for axis in [ACROSS, DOWN] {
            let can_be_scrolled_to = self.scroll_areas.iter().any(|area| {
                area.axis == axis
                    && lies_within(text.clip.range_along(axis), area.viewport.range_along(axis))
                    && area.viewport.range_along(1 - axis).contains(middle[1 - axis])
            });
            let is_whole = lies_within(text.ink.range_along(axis), text.clip.range_along(axis));
            if !is_whole && !can_be_scrolled_to && !is_being_edited {
                return Some(format!("{text} is clipped to {:?}.", text.clip));
            }
        }
        None
    }

    /// Text must not cross an edge of the button, row or card that it is painted on.
    fn spilled_text(&self, text: &Text) -> Option<String> {
        let ink = text.visible();
        if !ink.is_positive() {
            return None;
        }
        let background = self.fills[..text.fills_beneath]
            .iter()
            .rfind(|fill| fill.is_opaque && overlap(fill.visible(), ink))?;
        if background.rect.expand(TOLERANCE).contains_rect(ink) {
            return None;
        }
        Some(format!("{text} crosses an edge of its background, {:?}.", background.rect))
    }

    /// Text may lie over other text only on a background of its own, as in a menu.
    fn overprinted_text(&self, text: &Text, earlier: &[Text]) -> Option<String> {
        for other in earlier {
            if !overlap(text.visible(), other.visible()) {
                continue;
            }
            let shared = text.visible().intersect(other.visible());
            let between = &self.fills[other.fills_beneath..text.fills_beneath];
            if !between.iter().any(|fill| fill.visible().expand(TOLERANCE).contains_rect(shared)) {
                return Some(format!("{text} is printed over {other}."));
            }
        }
        None
    }
}

impl Widget {
    fn is_panel(&self) -> bool {
        matches!(self.role, Role::Pane | Role::Dialog | Role::Menu | Role::Tooltip)
    }

    /// Labels count too. The handle that resizes a panel does not, since it lies across an edge.
    fn is_control(&self) -> bool {
        let is_container = self.is_panel() || self.role == Role::GenericContainer;
        let is_announced = !matches!(self.role, Role::Unknown | Role::Splitter | Role::Window);
        !is_container && is_announced && self.placed.rect.is_positive()
    }
}

impl std::fmt::Display for Widget {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?} {:?} at {:?}", self.role, beginning_of(&self.name), self.placed.rect)
    }
}

impl Fill {
    fn visible(&self) -> Rect {
        self.rect.intersect(self.clip)
    }
}

impl Text {
    fn visible(&self) -> Rect {
        self.ink.intersect(self.clip)
    }

    /// A number is lost if it is left out, shortened, or broken over two rows.
    fn lost_number(&self) -> Option<String> {
        let mut shown = words_and_axes(&self.shown);
        for number in numbers_in(&self.whole) {
            if !shown.any(|word| word == number) {
                let shown = beginning_of(&self.shown);
                return Some(format!("{self} shows as {shown:?}, which cuts off {number}."));
            }
        }
        None
    }
}

impl std::fmt::Display for Text {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Text {:?} at {:?}", beginning_of(&self.whole), self.ink)
    }
}

fn widgets_of<State>(harness: &Harness<State>) -> Vec<Widget> {
    let mut nodes = HashMap::new();
    for node in harness.root().children_recursive() {
        let node = node.accesskit_node();
        let name = node.label().or(node.value()).unwrap_or_default();
        nodes.insert(node.locate().0, (node.role(), name));
    }
    let rects = harness.ctx.viewport(|viewport| viewport.prev_pass.widgets.clone());
    let mut layers: Vec<_> = rects.layers().collect();
    layers.sort_by_key(|(layer, _)| (layer.order, layer.id.value()));

    let mut widgets = Vec::new();
    for (layer, placed_in_layer) in layers {
        for &placed in placed_in_layer {
            let (role, name) = nodes.remove(&placed.id.accesskit_id()).unwrap_or_default();
            let top_layer = harness.ctx.layer_id_at(placed.interact_rect.center());
            let is_covered = top_layer.is_some_and(|top_layer| top_layer != *layer);
            let has_focus = harness.ctx.memory(|memory| memory.has_focus(placed.id));
            widgets.push(Widget { placed, role, name, is_covered, has_focus });
        }
    }
    widgets
}

/// egui adds a scroll bar only when it is needed, beside the contents and as long as their viewport.
fn scroll_areas_among(widgets: &[Widget]) -> Vec<ScrollArea> {
    let mut areas = Vec::new();
    for bar in widgets.iter().filter(|widget| widget.role == Role::ScrollBar) {
        let track = bar.placed.rect;
        let axis = if track.width() > track.height() { ACROSS } else { DOWN };
        for Widget { placed, .. } in widgets {
            if placed.parent_id == bar.placed.parent_id
                && placed.rect.size()[axis] > track.size()[axis]
                && lies_within(placed.interact_rect.range_along(axis), track.range_along(axis))
            {
                let mut viewport = placed.rect;
                viewport.min[axis] = track.min[axis];
                viewport.max[axis] = track.max[axis];
                areas.push(ScrollArea { axis, contents: placed.id, viewport });
            }
        }
    }
    areas
}

/// The numbers of a text and the axes of its shapes. Digits in a name, as in `float32`, are neither.
fn numbers_in(text: &str) -> Vec<&str> {
    let mut numbers = Vec::new();
    for word in text.split_whitespace() {
        let has_digit = word.contains(|character: char| character.is_ascii_digit());
        let is_name = word.contains(|character: char| {
            character.is_alphabetic() && character != 'e' || matches!(character, '_' | '/')
        });
        if word.contains('×') || has_digit && !is_name {
            numbers.extend(words_and_axes(word));
        }
    }
    numbers
}

fn words_and_axes(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| character.is_whitespace() || character == '×')
        .filter(|word| !word.is_empty())
}

fn lies_within(inner: Rangef, outer: Rangef) -> bool {
    outer.min - TOLERANCE <= inner.min && inner.max <= outer.max + TOLERANCE
}

fn overlap(first: Rect, second: Rect) -> bool {
    first.intersect(second).size().min_elem() > 2.0 * TOLERANCE
}

fn beginning_of(text: &str) -> String {
    text.chars().take(120).collect()
}
