// A user's program for TensorRT 8.6, which makes the mistake that it is told to.
//
// Usage: mistakes MISTAKE ENGINE PICTURE.ppm...
// Build: g++ -std=c++17 -pthread mistakes.cpp -lnvinfer -lcudart
//
// It does not resize, so only "never-resized" gets a picture of another size than the input's.
// Some names are no mistake, but a way to run: enqueue-v2, execute-v2, threads and graph.

#include <NvInfer.h>
#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

struct Logger : nvinfer1::ILogger {
    void log(Severity severity, char const* message) noexcept override {
        if (severity <= Severity::kERROR) std::fprintf(stderr, "%s\n", message);
    }
};

void append(std::vector<float>& tensor, char const* path, bool isPlanar) {
    std::ifstream file(path, std::ios::binary);
    std::string magic;
    size_t width, height, white;
    (file >> magic >> width >> height >> white).ignore();
    size_t const start = tensor.size(), cells = width * height;
    tensor.resize(start + 3 * cells);
    for (size_t at = 0; at < 3 * cells; ++at) {
        tensor[start + (isPlanar ? at % 3 * cells + at / 3 : at)] = file.get() / 255.0F;
    }
}

size_t volume(nvinfer1::Dims const& shape) {
    return std::accumulate(shape.d, shape.d + shape.nbDims, size_t{1}, std::multiplies<>());
}

int main(int count, char** arguments) {
    std::string const mistake = arguments[1];
    std::ifstream file(arguments[2], std::ios::binary);
    std::vector<char> const bytes{std::istreambuf_iterator<char>(file), {}};
    Logger logger;
    auto* engine = nvinfer1::createInferRuntime(logger)->deserializeCudaEngine(bytes.data(), bytes.size());
    char const* names[] = {engine->getIOTensorName(0), engine->getIOTensorName(1)};
    using Selector = nvinfer1::OptProfileSelector;
    auto const shape = engine->getProfileShape(names[0], 0, mistake == "batch-twice" ? Selector::kMAX : Selector::kOPT);

    std::vector<float> tensor;
    bool const isPlanar = shape.d[3] != 3 || mistake == "planar" || mistake == "hundred";
    for (int at = 3; at < count; ++at) append(tensor, arguments[at], isPlanar);
    size_t const inputBytes = 4 * (mistake == "hundred" ? tensor.size() : volume(shape));

    auto const infer = [&](nvinfer1::IExecutionContext* context, void** buffers, cudaStream_t stream) {
        if (mistake == "execute-v2") return context->executeV2(buffers);
        if (mistake == "enqueue-v2") return context->enqueueV2(buffers, stream, nullptr);
        for (int at : {0, 1}) context->setTensorAddress(names[at], buffers[at]);
        return context->enqueueV3(stream);
    };
    auto const run = [&] {
        auto* context = engine->createExecutionContext();
        context->setInputShape(names[0], shape);
        std::vector<float> output(volume(context->getTensorShape(names[1])));
        void* buffers[2];
        cudaStream_t stream;
        cudaStreamCreate(&stream);
        cudaMalloc(&buffers[0], inputBytes);
        cudaMalloc(&buffers[1], 4 * output.size() * (mistake == "batch-twice" ? shape.d[0] : 1));
        cudaMemset(buffers[0], 0, inputBytes);
        cudaMemcpy(buffers[0], tensor.data(), mistake == "quarter" ? inputBytes / 4 : inputBytes, cudaMemcpyDefault);
        infer(context, buffers, stream);
        if (mistake == "graph") {
            cudaGraph_t graph;
            cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
            infer(context, buffers, stream);
            std::printf("captured: %d\n", cudaStreamEndCapture(stream, &graph));
        }
        cudaStreamSynchronize(stream);
        cudaMemcpy(output.data(), buffers[1], 4 * output.size(), cudaMemcpyDefault);

        if (mistake == "reshaped") {
            std::ofstream picture("result.ppm", std::ios::binary);
            picture << "P6\n" << shape.d[3] << ' ' << shape.d[2] << "\n255\n";
            for (float value : output) picture.put(static_cast<unsigned char>(std::clamp(value, 0.0F, 1.0F) * 255));
        }
        std::printf("%.3e\n", std::accumulate(output.begin(), output.end(), 0.0));
    };
    std::vector<std::thread> threads(mistake == "threads" ? 3 : 1);
    for (auto& thread : threads) thread = std::thread(run);
    for (auto& thread : threads) thread.join();
}
