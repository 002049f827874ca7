//! What each kind of work puts into a report.

use super::{Figure, FigureRow, Handout, Section, Table};
use crate::diagnose::scores::{ClassScore, Scores};
use crate::diagnose::{ComparisonTotals, Difference};
use crate::error::Result;
use crate::postprocess::{Changes, ClassColours, OverlayStyle, render};
use crate::preprocess::{InputTensor, Picture, PictureSource, Size};
use crate::session::recording::{Recording, ReviewedRun};
use crate::session::{
    Candidate, Explained, Influence, Outcome, Preprocessor, Ranking, Report, Scorecard, Subject,
    Truth, Variant, VariantScores, as_model_gets_it, save, study,
};
use crate::util::{Shared, text};
use crate::worker::Cancel;

const MOST_PICTURES: usize = 8;
/// With more variants than this, only the first are pictured.
const MOST_PICTURED: usize = 6;
const PICTURE_SIDE: usize = 720;
const MOST_CONFUSED: usize = 10;
const MOST_CLASSES: usize = 21;

impl Handout {
    /// Returns the positions of the pictures that the variants differ on most.
    pub fn add_comparison(&mut self, report: &Report) -> Vec<usize> {
        let totals = report.totals();
        let pictures = text::counted(report.rows.len(), "picture");
        self.say(format!("{} ran on {pictures}.", text::counted(report.variants.len(), "variant")));
        if let Some(best) = ComparisonTotals::best(&totals) {
            self.say(format!("Nearest the truth is {}.", report.variants[best].label));
        }
        self.verdict.extend(Influence::of(report.variants, &totals).map(|own| own.verdict));
        self.add_findings(&report.findings());
        self.add_errors(
            report.rows.iter().filter_map(|row| row.iter().find_map(|cell| cell.as_ref().err())),
        );
        let row = |(position, (variant, totals)): (usize, (&Variant, &ComparisonTotals))| {
            let baseline = variant
                .baseline(position)
                .map_or("It is the reference".into(), |at| report.variants[at].label.clone());
            vec![
                variant.label.clone(),
                baseline,
                totals.baseline_words().join(", "),
                totals.truth_words().join(", "),
            ]
        };
        let rows = report.variants.iter().zip(&totals).enumerate().map(row);
        self.add_table(
            "The variants",
            "",
            Table::new(&["Variant", "Compared with", "How they agree", "Against the truth"], rows),
        );

        let mut positions = Vec::from_iter(0..report.rows.len());
        positions.sort_by(|&a, &b| {
            study::disagreement(&report.rows[b]).total_cmp(&study::disagreement(&report.rows[a]))
        });
        positions
    }

    /// Returns the positions of the pictures, the worst first.
    pub fn add_scores(&mut self, card: &Scorecard, variants: &[Variant]) -> Vec<usize> {
        let scores = &card.variants[0].scores;
        self.say(card.sentence());
        let mut rows = Vec::new();
        for (variant, own) in variants.iter().zip(&card.variants) {
            let difference = own.difference.as_ref().map(|difference| difference.in_words());
            let main =
                format!("{}: {} {:.3}", variant.label, scores.names[0].label, own.scores.values[0]);
            self.say(text::joined([main].into_iter().chain(difference.clone()), ", ") + ".");
            rows.push(
                [
                    vec![variant.label.clone()],
                    decimals(&own.scores.values),
                    vec![difference.unwrap_or_default()],
                ]
                .concat(),
            );
        }
        self.add_findings(&card.findings);
        self.add_errors(&card.errors);
        let labels = Vec::from_iter(scores.names.iter().map(|name| name.label));
        if variants.len() > 1 {
            let headings =
                [&["Variant"], &labels[..], &["Difference, with its 95% interval"]].concat();
            self.add_table("Scores", "", Table::new(&headings, rows));
        }
        self.add_curve(scores);
        self.add_confusion(card, scores);

        let row = |own: &ClassScore| {
            let of_variant = |other: &VariantScores| {
                let found = other.scores.classes.iter().find(|other| other.class == own.class);
                found.map_or(String::new(), |found| format!("{:.3}", found.values[0]))
            };
            [card.class_name(own.class), scores.counted(own.count)]
                .into_iter()
                .chain(card.variants.iter().map(of_variant))
                .collect()
        };
        let headings = Vec::from_iter(
            ["Class", "Of"].into_iter().chain(variants.iter().map(|own| own.label.as_str())),
        );
        let caption = format!(
            "{} of the worst {} of {}.",
            labels[0],
            scores.classes.len().min(MOST_CLASSES),
            text::counted(scores.classes.len(), "class")
        );
        self.add_table(
            "By class",
            &caption,
            Table::new(&headings, scores.classes.iter().take(MOST_CLASSES).map(row)),
        );
        scores.pictures.iter().map(|picture| picture.position).collect()
    }

    pub fn add_ranking(&mut self, ranking: &Ranking) {
        self.say(ranking.verdict());
        self.add_findings(&ranking.findings);
        self.add_errors(&ranking.errors);
        let row = |candidate: &Candidate| {
            let standing =
                if ranking.works() && candidate.standing.is_plausible() { "plausible" } else { "" };
            vec![candidate.name(), candidate.result(), standing.into(), candidate.flags()]
        };
        let table =
            Table::new(&["Recipe", "Score", "", "Flags"], ranking.candidates().iter().map(row));
        self.add_table(
            "The recipes that were tried",
            &format!("Scores are {}.", ranking.unit),
            table,
        );
    }

    pub fn add_differences(&mut self, title: &str, caption: &str, differences: &[Difference]) {
        let row = |own: &Difference| vec![text::sentence_case(own.code), own.message.clone()];
        let table = (!differences.is_empty())
            .then(|| Table::new(&["Part", ""], differences.iter().map(row)));
        if table.is_some() || !caption.is_empty() {
            self.sections.push(Section {
                title: title.into(),
                caption: caption.into(),
                table,
                ..Section::default()
            });
        }
    }

    /// The intended input, and beside it the user's tensor if that is one.
    pub fn add_explained_input(
        &mut self,
        found: Option<&Explained>,
        picture: &Picture,
        preprocessor: &Preprocessor,
    ) -> Result<()> {
        let intended = preprocessor.preprocess(picture, None)?;
        let mut inputs = vec![("Intended".to_owned(), intended.input.clone())];
        if let Some(Explained { explanation, subject: Subject::Input, .. }) = found {
            let own = as_model_gets_it(explanation, picture, &preprocessor.input, &intended)?;
            inputs.push(("Your tensor".to_owned(), own.input));
        }
        self.add_inputs(&inputs)
    }

    pub fn add_recording(&mut self, recording: &Recording, reviews: &[ReviewedRun]) -> Result<()> {
        self.say(recording.sentence());
        self.notes.extend(recording.notes.iter().cloned());
        self.add_differences("What differs", "", recording.unfed_picture().as_slice());
        for (place, (run, reviewed)) in recording.runs.iter().zip(reviews).enumerate() {
            let caption = format!("{}. {}", recording.describe(run), reviewed.verdict);
            self.add_differences(&format!("Run {}", place + 1), &caption, &reviewed.differences);
            if place < MOST_PICTURES
                && let Some(picture) = &reviewed.picture
                && let Some(setup) = &reviewed.setup
            {
                self.add_explained_input(
                    reviewed.explained.as_ref(),
                    picture,
                    &setup.preprocessor,
                )?;
            }
        }
        Ok(())
    }

    /// Input tensors side by side, each under its name, as a model would read them.
    fn add_inputs(&mut self, inputs: &[(String, Shared<InputTensor>)]) -> Result<()> {
        let figure = |(name, input): &(String, Shared<InputTensor>)| {
            Figure::new(&input.to_pixels().preview(PICTURE_SIDE)?, name.clone())
        };
        self.add_figures("The model's input", inputs.iter().map(figure).collect::<Result<_>>()?);
        Ok(())
    }

    /// Runs the first few of the pictures again, and shows each by every variant.
    pub fn add_pictures<'a>(
        &mut self,
        title: &str,
        pictures: impl IntoIterator<Item = &'a PictureSource>,
        variants: &[Variant],
        truth: &Truth,
        cancel: &Cancel,
    ) -> Result<()> {
        let variants = &variants[..variants.len().min(MOST_PICTURED)];
        let mut section = Section { title: title.into(), ..Section::default() };
        for source in pictures.into_iter().take(MOST_PICTURES) {
            // A picture that fails has been reported with the results.
            let Ok(picture) = Picture::decode(source) else { continue };
            let outcomes = study::outcomes(variants, &picture, &[], cancel);
            cancel.check()?;
            let colours = study::colours_of(&outcomes);
            let mut figures = Vec::new();
            for (variant, outcome) in variants.iter().zip(outcomes) {
                let shown =
                    outcome.and_then(|outcome| figure(&outcome, &picture, &colours, truth, source));
                let (mut figure, key) = shown.unwrap_or_else(|error| {
                    (Figure { jpeg: String::new(), caption: error.cause }, None)
                });
                if variants.len() > 1 {
                    figure.caption = format!("{}: {}", variant.label, figure.caption);
                }
                section.caption = key.unwrap_or(section.caption);
                figures.push(figure);
            }
            section.figures.push(FigureRow { title: source.to_string(), figures });
        }
        self.sections.push(section);
        Ok(())
    }

    pub(super) fn add_table(&mut self, title: &str, caption: &str, table: Table) {
        self.sections.push(Section {
            title: title.into(),
            caption: caption.into(),
            table: Some(table),
            ..Section::default()
        });
    }

    fn add_curve(&mut self, scores: &Scores) {
        let Some(curve) = &scores.curve else { return };
        let points = curve.points.iter().map(|point| [point.recall, point.precision]).collect();
        self.sections.push(Section {
            title: "Precision against recall".into(),
            caption: curve.sentence(),
            curve: points,
            ..Section::default()
        });
    }

    fn add_confusion(&mut self, card: &Scorecard, scores: &Scores) {
        let classes = scores.confused_classes(MOST_CONFUSED);
        if classes.is_empty() {
            return;
        }
        let names = Vec::from_iter(
            classes.iter().map(|&class| text::shortened(&card.class_name(class), 16)),
        );
        let row = |(&truth, name): (&usize, &String)| {
            let count = |&predicted: &usize| {
                scores.confusion.get(&[truth, predicted]).map_or(String::new(), ToString::to_string)
            };
            [name.clone()].into_iter().chain(classes.iter().map(count)).collect()
        };
        let headings = Vec::from_iter([""].into_iter().chain(names.iter().map(String::as_str)));
        let left_out =
            scores.mistakes_shown(&classes).map(|own| format!(" {own}.")).unwrap_or_default();
        let caption =
            &format!("A row for each true class, and a column for the model's.{left_out}");
        self.add_table(
            "Confusion",
            caption,
            Table::new(&headings, classes.iter().zip(&names).map(row)),
        );
    }
}

/// One result, against the truth if that can be drawn. Returns the key to those colours too.
fn figure(
    outcome: &Outcome,
    picture: &Picture,
    colours: &ClassColours,
    truth: &Truth,
    source: &PictureSource,
) -> Result<(Figure, Option<String>)> {
    let mut backdrop = picture.pixels.preview(PICTURE_SIDE)?;
    let prediction = outcome.prediction()?;
    let truth = truth.of(source);
    let size = Size::new(backdrop.width() as usize, backdrop.height() as usize);
    if let Some(Changes { scene, words, key }) = prediction.against_truth(&truth, size)? {
        let scale = size.width as f32 / picture.size().width as f32;
        render::draw(&mut backdrop, &scene.overlays, scale, OverlayStyle::default())?;
        let key = key.iter().map(|(kind, meaning)| {
            format!("{}: {}.", kind.colour_name(), text::uncapitalized(meaning))
        });
        return Ok((Figure::new(&backdrop, words)?, Some(text::joined(key, " "))));
    }
    let view = save::small_view(outcome, &backdrop, colours)?.unwrap_or(backdrop);
    let words =
        [prediction.brief()].into_iter().chain(prediction.score(&truth)?.map(|score| score.words));
    Ok((Figure::new(&view, text::joined(words, " · "))?, None))
}

fn decimals(values: &[f64]) -> Vec<String> {
    values.iter().map(|value| format!("{value:.3}")).collect()
}
