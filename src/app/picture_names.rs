//! Names that tell the open pictures apart.

use std::collections::HashMap;

use crate::preprocess::PictureSource;

#[derive(Debug, PartialEq)]
pub struct PictureName {
    /// The file's name, after as many of its folders as it takes to tell it from the others.
    pub short: String,
    /// Its path from the folder that holds all the pictures, in lower case.
    pub searchable: String,
}

pub fn of(pictures: &[PictureSource]) -> Vec<PictureName> {
    let parts_of = |picture: &PictureSource| match picture.path() {
        Some(path) => {
            let folders =
                path.parent().into_iter().flatten().map(|part| part.to_string_lossy().into_owned());
            folders.chain([picture.name()]).collect()
        }
        None => vec![picture.name()],
    };
    let paths: Vec<Vec<String>> = pictures.iter().map(parts_of).collect();

    let mut depths = vec![1; paths.len()];
    let mut unsettled = Vec::from_iter(0..paths.len());
    while !unsettled.is_empty() {
        let mut owners = HashMap::<_, Vec<usize>>::new();
        for &position in &unsettled {
            owners.entry(tail(&paths[position], depths[position])).or_default().push(position);
        }
        unsettled = owners.into_values().filter(|owners| owners.len() > 1).flatten().collect();
        unsettled.retain(|&position| depths[position] < paths[position].len());
        for &position in &unsettled {
            depths[position] += 1;
        }
    }

    let is_shared = |&level: &usize| {
        paths.iter().all(|path| level + 1 < path.len() && path[level] == paths[0][level])
    };
    let shared = (0..paths.first().map_or(0, Vec::len)).take_while(is_shared).count();
    let name = |(path, depth): (&Vec<String>, usize)| PictureName {
        short: tail(path, depth).join("/").replace("//", "/"),
        searchable: path[shared..].join("/").to_lowercase(),
    };
    paths.iter().zip(depths).map(name).collect()
}

fn tail(path: &[String], length: usize) -> &[String] {
    &path[path.len().saturating_sub(length)..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_has_only_the_folders_that_it_needs() {
        let paths = ["/d/a/Cat/1.jpg", "/d/b/Cat/1.jpg", "/d/b/dog/1.jpg", "/d/b/dog/2.jpg"];
        let names = of(&paths.map(|path| PictureSource::File(path.into())));
        let short = Vec::from_iter(names.iter().map(|name| name.short.as_str()));
        assert_eq!(short, ["a/Cat/1.jpg", "b/Cat/1.jpg", "dog/1.jpg", "2.jpg"]);
        assert_eq!(names[0].searchable, "a/cat/1.jpg");
    }
}
