// Runs an exported program's preprocessing and decoding with no GPU.
// Usage: harness PICTURE INPUT_FILE [OUTPUT_NAME SHAPE FLOAT32_FILE]...
#include <sstream>

#define main exported_main
#include "infer.cpp"
#undef main

int main(int count, char** arguments) {
    Placement placement;
    const Tensor input = preprocess(arguments[1], placement);
    std::ofstream(arguments[2], std::ios::binary)
        .write(reinterpret_cast<const char*>(input.values.data()), input.values.size() * sizeof(float));

    Tensors outputs;
    for (int at = 3; at + 2 < count; at += 3) {
        Tensor& tensor = outputs[arguments[at]];
        std::istringstream shape(arguments[at + 1]);
        for (int64_t axis; shape >> axis;) tensor.shape.push_back(axis);
        tensor.values.resize(std::filesystem::file_size(arguments[at + 2]) / sizeof(float));
        std::ifstream(arguments[at + 2], std::ios::binary)
            .read(reinterpret_cast<char*>(tensor.values.data()), tensor.values.size() * sizeof(float));
    }
    show(arguments[1], outputs, placement);
}
