// An operator's host process: it infers and tiles one call after another. `../messages.py` describes what it is sent.
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <chrono>
#include <thread>

#include "shared.h"

namespace jumar::host {
namespace {

using gert::ComputeNodeInfo;

constexpr size_t TILING_CAPACITY = 1 << 16;
enum Stage { DONE, INFER_DTYPE, INFER_SHAPE, PARSE, TILING };
enum AttributeForm { PLAIN, FLOAT, LIST, LIST_OF_LISTS };

int calls = -1;
alignas(64) char tiling_data[TILING_CAPACITY];
const char* tiling_name;

void receive(void* target, size_t size)
{
    for (ssize_t done; size; size -= done, target = static_cast<char*>(target) + done) {
        if ((done = read(calls, target, size)) <= 0) _exit(0);
    }
}

void send(const std::string& message)
{
    const int64_t size = message.size();
    const std::string whole = std::string(reinterpret_cast<const char*>(&size), sizeof size) + message;
    for (ssize_t start = 0, done; size_t(start) < whole.size(); start += done) {
        if ((done = write(calls, whole.data() + start, whole.size() - start)) <= 0) _exit(0);
    }
}

// Waking a process takes longer than a call does, and calls come in loops.
void await_next_call()
{
    const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(300);
    pollfd watched{calls, POLLIN, 0};
    while (!poll(&watched, 1, 0) && std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

// One call's question. What it gives points into it.
class Question {
public:
    Question()
    {
        // The first word is the size of the rest. One read brings most questions whole.
        const ssize_t done = read(calls, words_.data(), words_.size() * sizeof(int64_t));
        if (done <= 0) _exit(0);
        size_t held = done;
        if (held < sizeof(int64_t)) receive(bytes_at(held), sizeof(int64_t) - held), held = sizeof(int64_t);
        words_.resize(1 + word() / sizeof(int64_t));
        receive(bytes_at(held), words_.size() * sizeof(int64_t) - held);
    }

    int64_t word() { return words_[next_++]; }

    char* bytes()
    {
        const int64_t size = word();
        if (size < 0) return nullptr;
        return reinterpret_cast<char*>(words_.data() + std::exchange(next_, next_ + (size + 7) / 8));
    }

    Operands operands()
    {
        Operands all;
        all.declared.resize(word());
        for (gert::AnchorInstanceInfo& group : all.declared) {
            group = {all.tensors.size(), size_t(word())};
            for (size_t i = 0; i < group.jumar_count; ++i) fill(all.tensors.emplace_back());
        }
        return all;
    }

    gert::RuntimeAttrs attributes()
    {
        gert::RuntimeAttrs all;
        for (int64_t count = word(); count--;) {
            const int64_t form = word();
            all.jumar_are_floats.push_back(form == FLOAT);
            all.jumar_values.push_back(form == PLAIN || form == FLOAT ? bytes() : list(form));
        }
        return all;
    }

private:
    char* bytes_at(size_t offset) { return reinterpret_cast<char*>(words_.data()) + offset; }

    const void* list(int64_t form)
    {
        auto& lists = lists_.emplace_back(form == LIST ? 1 : word() + 1);
        for (size_t i = form != LIST; i < lists.size(); ++i) lists[i] = {size_t(word()), bytes()};
        if (form == LIST_OF_LISTS) lists[0] = {lists.size() - 1, lists.data() + 1};
        return lists.data();
    }

    void fill(gert::Tensor& tensor)
    {
        tensor.jumar_dtype = ge::DataType(word());
        tensor.jumar_format = {ge::Format(word()), ge::Format(word())};
        gert::StorageShape& shapes = tensor.jumar_shape;
        for (gert::Shape* shape : {&shapes.MutableOriginShape(), &shapes.MutableStorageShape()}) {
            for (int64_t rank = word(); rank--;) shape->AppendDim(word());
        }
        const gert::Shape& shape = tensor.GetStorageShape();
        tensor.jumar_stride.SetDimNum(shape.GetDimNum());
        for (int64_t axis = shape.GetDimNum(), step = 1; axis--; step *= shape[axis]) tensor.jumar_stride[axis] = step;
        tensor.jumar_data = bytes();
    }

    std::vector<int64_t> words_ = std::vector<int64_t>(512);
    size_t next_ = 0;
    std::deque<std::vector<gert::ContinuousVector>> lists_;
};

template <typename Context> bool fails(ge::graphStatus (*function)(Context*), const ComputeNodeInfo& node)
{
    Context context;
    context.jumar_node = &node;
    return function && function(&context) != ge::GRAPH_SUCCESS;
}

Stage run(const Functions& own, bool infers, gert::TilingContext& context)
{
    static std::map<const Functions*, void*> compile_infos;
    static fe::PlatFormInfos platform;
    const ComputeNodeInfo& node = *context.jumar_node;
    if (infers) {
        if (fails(own.infer_dtype, node)) return INFER_DTYPE;
        if (fails(own.infer_shape, node)) return INFER_SHAPE;
        for (gert::Tensor& output : node.jumar_outputs.tensors) {
            output.jumar_shape.MutableStorageShape() = output.GetOriginShape();
        }
    }
    // With nothing to compute there is no launch, and a tiling function need not expect that.
    const auto& outputs = node.jumar_outputs.tensors;
    const auto is_empty = [](const gert::Tensor& tensor) { return !tensor.GetShapeSize(); };
    if (!outputs.empty() && std::all_of(outputs.begin(), outputs.end(), is_empty)) return DONE;
    if (own.parse && !compile_infos.count(&own)) {
        gert::TilingParseContext parsing{{&node}, own.make_compile_info(), &platform};
        if (own.parse(&parsing) != ge::GRAPH_SUCCESS) return PARSE;
        compile_infos[&own] = parsing.jumar_compile_info;
    }
    context.jumar_compile_info = own.parse ? compile_infos[&own] : nullptr;
    context.jumar_platform = &platform;
    context.jumar_tiling = {static_cast<char*>(memset(tiling_data, 0, TILING_CAPACITY)), 0, TILING_CAPACITY};
    return own.tiling(&context) == ge::GRAPH_SUCCESS ? DONE : TILING;
}

void serve_call()
{
    Question question;
    const ops::OpDef& op = *state().operators[question.word()];
    const bool infers = question.word();
    ComputeNodeInfo node{question.operands(), question.operands(), question.attributes(), op.jumar_name};
    state().called = &op;
    state().group_sizes.clear();
    for (int64_t count = question.word(); count--;) {
        const char* name = question.bytes();
        state().group_sizes[name] = question.word();
    }
    state().last_log.clear();
    tiling_name = "";

    gert::TilingContext context;
    context.jumar_node = &node;
    const Stage failed = run(*op.jumar_core.jumar_functions, infers, context);

    const size_t size = context.jumar_tiling.jumar_size;
    std::string answer;
    const auto add = [&](uint64_t word) { answer.append(reinterpret_cast<const char*>(&word), sizeof word); };
    add(failed), add(context.jumar_key), add(context.jumar_blocks), add(context.jumar_workspaces[0]);
    add(size), add(std::min(size, TILING_CAPACITY)), add(strlen(tiling_name));
    answer.append(tiling_data, std::min(size, TILING_CAPACITY)).append(tiling_name);
    for (const gert::Tensor& output : node.jumar_outputs.tensors) {
        const gert::Shape& shape = output.GetOriginShape();
        const size_t rank = std::min(shape.GetDimNum(), gert::Shape::kMaxDimNum);
        add(output.jumar_dtype), add(rank);
        for (size_t axis = 0; axis < rank; ++axis) add(shape[axis]);
    }
    send(answer);
}

// Even in the middle of a tiling function that never returns.
void end_with_python()
{
    pollfd watched{calls, POLLRDHUP, 0};
    while (poll(&watched, 1, -1) <= 0) {}
    _exit(0);
}

}  // namespace

void note_tiling(const void* address, const char* name)
{
    if (address == tiling_data) tiling_name = name;
}

}  // namespace jumar::host

int main(int, char** arguments)
{
    using namespace jumar::host;
    calls = atoi(arguments[1]);
    fcntl(calls, F_SETFD, FD_CLOEXEC);
    state().chip = arguments[2], state().family = arguments[3];
    setvbuf(stdout, nullptr, _IONBF, 0);  // What it prints must not be lost in a crash.
    std::thread(end_with_python).detach();
    send(declarations());
    for (;;) serve_call(), await_next_call();
}
