// The floor for `enginescope bench`: upload, enqueue and download, with nothing else.
// Prints the median milliseconds of 300 runs, by the host's clock.
//
// Build: c++ -O2 bare_loop.cpp -o bare_loop -lnvinfer -lcuda
// Usage: bare_loop ENGINE SHAPE_OF_ITS_INPUT      such as 1x3x224x224; tensors of 4-byte types only

#include <NvInfer.h>
#include <cuda.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>
#include <sstream>
#include <vector>

using Clock = std::chrono::steady_clock;

struct Logger : nvinfer1::ILogger {
    void log(Severity severity, char const* message) noexcept override {
        if (severity <= Severity::kERROR) std::fprintf(stderr, "%s\n", message);
    }
};

struct Buffer {
    bool is_input;
    size_t bytes;
    CUdeviceptr device;
    void* host;
};

static void require(bool holds, char const* what) {
    if (!holds) std::fprintf(stderr, "cannot %s\n", what), std::exit(1);
}

int main(int count, char** arguments) {
    require(count == 3, "go on without an engine and a shape");
    CUcontext cuda;
    CUstream stream;
    require(!cuInit(0) && !cuDevicePrimaryCtxRetain(&cuda, 0) && !cuCtxSetCurrent(cuda), "start CUDA");
    require(!cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "make a stream");

    static Logger logger;
    std::ifstream file(arguments[1], std::ios::binary);
    std::vector<char> plan(std::istreambuf_iterator<char>(file), {});
    auto* engine = nvinfer1::createInferRuntime(logger)->deserializeCudaEngine(plan.data(), plan.size());
    require(engine, "load the engine");
    auto* context = engine->createExecutionContext();

    nvinfer1::Dims shape{};
    std::istringstream axes(arguments[2]);
    while (shape.nbDims < shape.MAX_DIMS && axes >> shape.d[shape.nbDims]) shape.nbDims++, axes.ignore();
    require(context->setInputShape(engine->getIOTensorName(0), shape), "take that shape");

    std::vector<Buffer> buffers;
    for (int index = 0; index < engine->getNbIOTensors(); index++) {
        char const* name = engine->getIOTensorName(index);
        Buffer buffer{engine->getTensorIOMode(name) == nvinfer1::TensorIOMode::kINPUT, 4, 0, nullptr};
        nvinfer1::Dims own = context->getTensorShape(name);
        for (int axis = 0; axis < own.nbDims; axis++) buffer.bytes *= own.d[axis];
        require(!cuMemAlloc(&buffer.device, buffer.bytes) && !cuMemHostAlloc(&buffer.host, buffer.bytes, 0), "allocate");
        std::memset(buffer.host, 0, buffer.bytes);
        context->setTensorAddress(name, reinterpret_cast<void*>(buffer.device));
        buffers.push_back(buffer);
    }

    auto run = [&] {
        auto start = Clock::now();
        for (auto& b : buffers) if (b.is_input) cuMemcpyHtoDAsync(b.device, b.host, b.bytes, stream);
        require(context->enqueueV3(stream), "enqueue");
        for (auto& b : buffers) if (!b.is_input) cuMemcpyDtoHAsync(b.host, b.device, b.bytes, stream);
        require(!cuStreamSynchronize(stream), "run");
        return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
    };
    run();
    for (double warm_up = 0; warm_up < 200;) warm_up += run();
    std::vector<double> times(300);
    std::generate(times.begin(), times.end(), run);
    std::sort(times.begin(), times.end());
    std::printf("%.4f\n", times[149]);
}
