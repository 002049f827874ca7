//! Messages that both faces share, as the window words them.

/// What each flag that a message may name is called in the window.
const CONTROLS: [(&str, &str); 14] = [
    ("--allow-host-code", "I trust it"),
    ("--anchors", "Anchors"),
    ("--box-form", "Form"),
    ("--cell-offset", "Cell offset"),
    ("--device", "GPU"),
    ("--input-scale", "Input scale"),
    ("--onnxruntime", "Runtimes and GPUs"),
    ("--overwrite", "Replace"),
    ("--plugin", "TensorRT plugins"),
    ("--remote", "Connect to another machine"),
    ("--rows-per-cell", "Rows a cell"),
    ("--strides", "Strides"),
    ("--tensorrt", "Runtimes and GPUs"),
    ("--truth", "Open a truth"),
];

/// The commands that a message may name, and their buttons.
const COMMANDS: [(&str, &str); 2] =
    [("`enginescope layers --fp16`", "Find the layer"), ("`enginescope layers`", "Find the layer")];

/// Flags become the names of controls, and a command in backticks is put in quotes as it is.
pub fn for_window(message: &str) -> String {
    let mut message = without_flags_at_end(message).to_owned();
    for (command, control) in COMMANDS {
        message = message.replace(command, &format!("“{control}”"));
    }
    if !message.matches('`').count().is_multiple_of(2) {
        return message;
    }
    let part = |(position, part): (usize, &str)| {
        if position % 2 == 1 { format!("“{part}”") } else { with_controls(part) }
    };
    message.split('`').enumerate().map(part).collect()
}

/// A last sentence that ends in a list of flags serves only the command line.
fn without_flags_at_end(message: &str) -> &str {
    let sentence_end = message.find(": --").and_then(|flags| message[..flags].rfind(". "));
    sentence_end.map_or(message, |end| &message[..=end])
}

fn with_controls(text: &str) -> String {
    let word = |word: &str| {
        let bare = word.trim_matches(['(', ')', ',', '.']);
        match CONTROLS.iter().find(|(flag, _)| *flag == bare) {
            Some((flag, control)) => word.replace(flag, &format!("“{control}”")),
            None => word.to_owned(),
        }
    };
    Vec::from_iter(text.split(' ').map(word)).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_become_controls_but_not_in_a_command_or_a_name() {
        for (message, expected) in [
            ("Give its scale (--input-scale).", "Give its scale (“Input scale”)."),
            (
                "Run `trtexec --plugin x`, or use --remote.",
                "Run “trtexec --plugin x”, or use “Connect to another machine”.",
            ),
            ("It changed. To decode so: --view mask", "It changed."),
            ("Cannot read a`b--remote.png.", "Cannot read a`b--remote.png."),
        ] {
            assert_eq!(for_window(message), expected);
        }
    }
}
