//! The window's pages, which a saved session names.

use crate::util::choice::choice;

choice! {
    Page {
        /// The model's result on the picture
        Result = ("result", "Result"),
        /// Recipes or models side by side
        Compare = ("compare", "Compare"),
        /// What your own code does differently
        Explain = ("explain", "Your tensor"),
        /// What is in the file, down to its layers
        Layers = ("layers", "Layers"),
        /// Each node's values, and where float16 or int8 goes wrong
        Activations = ("activations", "Activations"),
        /// Sizes, strides, and where each value lies in memory
        Tensors = ("tensors", "Tensors"),
        /// How long it takes, and where the time goes
        Speed = ("speed", "Speed"),
        /// A program that gives this result
        Code = ("code", "Code"),
    }
}
