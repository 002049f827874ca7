//! The HTML report.

use crate::score::{MEANS, colour_folders};

#[test]
fn a_report_is_one_file_with_its_command_in_which_users_text_stays_text() {
    let workdir = colour_folders(2);
    workdir.paint("set/red/<img>&.png", [8, 8], |_, _| [9, 200, 9]);
    workdir.write("marked.txt", "red\ngreen\n<script>alert(1)</script>");
    workdir.paint("ramp.png", [8, 8], |x, y| [30 * x as u8, 9, 30 * y as u8]);
    workdir.json(&format!("prepare ramp.png --model {MEANS} --channels bgr -o own.npy"));
    for (command, rest, words) in [
        ("score", "MODEL set --truth set --labels names.txt", "0.75"),
        ("compare", "MODEL set --labels marked.txt", "&lt;script&gt;"),
        ("find", "MODEL set --labels marked.txt", "Recipe"),
        ("explain", "own.npy ramp.png --model MODEL", "BGR"),
    ] {
        let rest = rest.replace("MODEL", MEANS);
        workdir.json(&format!("{command} {rest} --report report.html"));
        let html = String::from_utf8(workdir.read("report.html")).unwrap();
        for expected in [words, "means_of_four.onnx", &format!("enginescope {command} ")] {
            assert!(html.contains(expected), "{command} lacks {expected}");
        }
        for unwanted in ["<script", "<img>", "<link", "http://", "https://"] {
            assert!(!html.contains(unwanted), "{command} has {unwanted}");
        }
        assert_eq!(html.matches(" src=").count(), html.matches(" src=\"data:image").count());
    }
    workdir.call(&format!("compare {MEANS} set --report report.png")).assert_fails(2, &[".html"]);
}
