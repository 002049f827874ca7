//! Looking up slots and enumerators in `tables` for the release that is loaded.

use std::marker::PhantomData;

use super::tables;
use crate::error::{Error, ErrorKind, Result};
use crate::model::{Format, Version};
use crate::util::choice::Choice;
use crate::util::text;

/// A run of releases whose vtables only ever grow at the end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    V8,
    V10,
    V11,
    RtxEarly,
    Rtx,
}

impl Family {
    fn product(self) -> Format {
        match self {
            Self::V8 | Self::V10 | Self::V11 => Format::TensorRt,
            Self::RtxEarly | Self::Rtx => Format::TensorRtRtx,
        }
    }
}

/// Each entry is a family, the first version that it holds for, and a slot or a value.
type Entries = &'static [(Family, [u32; 3], i32)];

/// An enumerator or another constant, whose value depends on the release.
#[derive(Clone, Copy)]
pub struct Number(pub(super) Entries);

/// The slot of a virtual method of class `C` that takes the tuple `A` and returns `R`.
pub struct Method<C, A, R> {
    entries: Entries,
    signature: PhantomData<fn(&C, A) -> R>,
}

impl<C, A, R> Method<C, A, R> {
    pub(super) const fn new(itanium: Entries, msvc: Entries) -> Self {
        Self { entries: if cfg!(windows) { msvc } else { itanium }, signature: PhantomData }
    }

    /// Returns the same slot, for a signature that spells out how the method is really called.
    pub(super) fn called_as<A2, R2>(&self) -> Method<C, A2, R2> {
        Method { entries: self.entries, signature: PhantomData }
    }
}

/// The release of a loaded library, which selects its entries in the tables.
#[derive(Clone, Copy, Debug)]
pub struct Abi {
    family: Family,
    pub version: Version,
}

impl Abi {
    /// Also returns a notice if the version is a newer minor release than any that was checked.
    /// Other unknown versions are refused, because a wrong slot calls another method, which may
    /// seem to work.
    pub fn of(product: Format, version: Version) -> Result<(Self, Option<String>)> {
        let name = product.label();
        let found = [version.major, version.minor];
        let mut families = tables::CHECKED.to_vec();
        families.retain(|(family, ..)| family.product() == product);

        let own = families.iter().rfind(|(_, first, _)| first[0] == found[0] && *first <= found);
        let Some(&(family, _, last)) = own else {
            let ranges = families
                .iter()
                .map(|(_, [major, from], [_, to])| format!("{major}.{from} to {major}.{to}"));
            return Err(Error::new(
                ErrorKind::Runtime,
                format!("enginescope cannot call {name} {version}."),
                format!("Use {name} {}, or a newer enginescope.", text::joined(ranges, ", ")),
            ));
        };
        let notice = (found > last).then(|| {
            let [major, minor] = last;
            format!(
                "{name} {version} is newer than any version that enginescope was checked against. \
                 It is assumed to work as {major}.{minor} does."
            )
        });
        Ok((Self { family, version }, notice))
    }

    /// Each release whose headers were read. No table changes past a minor version's first patch.
    pub fn all_checked() -> impl Iterator<Item = (Format, Self)> {
        tables::CHECKED.into_iter().flat_map(|(family, [major, first], [_, last])| {
            let versions = (first..=last).flat_map(move |minor| {
                [0, 1].map(|patch| Version { major, minor, patch, build: None })
            });
            versions.map(move |version| (family.product(), Self { family, version }))
        })
    }

    fn look_up(self, entries: Entries) -> Option<i32> {
        let release = self.version.release();
        let entry =
            entries.iter().rfind(|(family, since, _)| *family == self.family && *since <= release);
        entry.map(|&(.., value)| value)
    }

    pub fn slot<C, A, R>(self, method: &Method<C, A, R>) -> Option<usize> {
        self.look_up(method.entries).map(|slot| slot as usize)
    }

    pub fn has<C, A, R>(self, method: &Method<C, A, R>) -> bool {
        self.slot(method).is_some()
    }

    /// Returns `None` if this release lacks the enumerator.
    pub fn number(self, Number(entries): Number) -> Option<i32> {
        self.look_up(entries)
    }

    /// Returns an enumerator that the generator found in every release that can reach the caller.
    pub fn required_number(self, number: Number) -> i32 {
        self.number(number).expect("the tables hold every required enumerator")
    }

    /// Translates a value from TensorRT by a list of enumerators and their meanings.
    pub fn translate<T: Copy>(self, value: i32, meanings: &[(Number, T)]) -> Option<T> {
        let found = meanings.iter().find(|(number, _)| self.number(*number) == Some(value));
        found.map(|(_, meaning)| *meaning)
    }

    /// TensorRT 11 and RTX have none, and take precision from the ONNX file's types.
    pub fn has_fp16_switch(self) -> bool {
        matches!(self.family, Family::V8 | Family::V10)
    }

    /// The generator asserts this width for each family.
    pub(super) fn has_32_bit_dims(self) -> bool {
        self.family == Family::V8
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn abi(product: Format, [major, minor, patch]: [u32; 3]) -> Result<(Abi, Option<String>)> {
        Abi::of(product, Version { major, minor, patch, build: None })
    }

    #[test]
    fn each_version_gets_its_family_and_newer_ones_a_notice() {
        for (product, version, family, has_notice) in [
            (Format::TensorRt, [8, 5, 2], Family::V8, false),
            (Format::TensorRt, [10, 16, 1], Family::V10, false),
            (Format::TensorRt, [10, 17, 0], Family::V10, true),
            (Format::TensorRt, [11, 4, 0], Family::V11, false),
            (Format::TensorRtRtx, [1, 4, 0], Family::RtxEarly, false),
            (Format::TensorRtRtx, [1, 5, 0], Family::Rtx, false),
            (Format::TensorRtRtx, [1, 8, 0], Family::Rtx, true),
        ] {
            let (abi, notice) = abi(product, version).unwrap();
            assert_eq!((abi.family, notice.is_some()), (family, has_notice), "{version:?}");
        }
    }

    #[test]
    fn other_versions_are_refused_by_name() {
        for version in [[7, 2, 3], [8, 4, 3], [9, 2, 0], [12, 0, 0], [1, 5, 0]] {
            let error = abi(Format::TensorRt, version).unwrap_err();
            assert!(error.cause.contains(&text::joined(version, ".")), "{error}");
        }
        assert!(abi(Format::TensorRtRtx, [1, 2, 0]).is_err());
        assert!(abi(Format::TensorRtRtx, [2, 0, 0]).is_err());
    }

    #[test]
    fn a_slot_holds_from_its_first_version() {
        let has = |version| {
            let (abi, _) = abi(Format::TensorRt, version).unwrap();
            abi.has(&tables::engine::TENSOR_FORMAT_IN_PROFILE)
        };
        assert_eq!([[8, 6, 0], [8, 6, 1], [10, 0, 0]].map(has), [false, true, true]);
    }
}
