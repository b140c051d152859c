// Carries host code's requests to the simulator. `jumar/cpp/host/run/processes.py` is the other end.
#define _GNU_SOURCE
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

enum { NAME_BYTES = 96, MAX_WORDS = 16, MAX_FRAMES = 64, HOST_ALIGNMENT = 64 };
// What the simulator may ask of this process before it gives a request's result.
enum Order { RETURN, READ, WRITE, MEASURE_TEXT, ALLOCATE, FREE, TRACE };

struct Request {
    char name[NAME_BYTES];
    int64_t thread, count, words[MAX_WORDS];
};

extern const char jumar_host_python[], jumar_host_version[];
// An object with kernels says which chips they are for.
extern const int32_t jumar_host_npu_arch __attribute__((weak));
// Present if this is a library inside Python.
extern int PyRun_SimpleString(const char*) __attribute__((weak));
extern int PyGILState_Ensure(void) __attribute__((weak));
extern void PyGILState_Release(int) __attribute__((weak));

static pthread_mutex_t turn = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static int channel = -1;
static int is_connected;
static int64_t (*own_simulator)(const struct Request*);

static void give_up(const char* reason)
{
    if (reason) fprintf(stderr, "jumar: %s\n", reason);
    fflush(NULL);
    _exit(1);
}

// A bad address is an error and not a crash, and the stream stays in step: filler takes the place of the rest.
static int64_t transfer(char* data, size_t size, int is_sending)
{
    static char filler[4096];
    int64_t is_good = 1;
    while (size) {
        char* place = is_good ? data : filler;
        size_t length = is_good || size < sizeof filler ? size : sizeof filler;
        ssize_t done = is_sending ? send(channel, place, length, MSG_NOSIGNAL) : recv(channel, place, length, 0);
        if (done > 0) {
            data += done;
            size -= done;
        } else if (done < 0 && errno == EFAULT) {
            is_good = 0;
        } else if (done == 0 || errno != EINTR) {
            give_up("the simulator has stopped, so this program cannot go on");
        }
    }
    return is_good;
}

static int64_t obey(int64_t order, char* address, size_t size)
{
    void* memory = NULL;
    switch (order) {
    case READ: return transfer(address, size, 1);
    case WRITE: return transfer(address, size, 0);
    case MEASURE_TEXT: return strlen(address);
    case ALLOCATE: return posix_memalign(&memory, HOST_ALIGNMENT, size) ? 0 : (int64_t)memory;
    case FREE: free(address); return 0;
    default: {
        void* frames[MAX_FRAMES] = {0};
        backtrace(frames, MAX_FRAMES);
        return transfer((char*)frames, sizeof frames, 1);
    }
    }
}

static int64_t exchange(const char* name, const int64_t* words, int count)
{
    struct Request request = {.thread = syscall(SYS_gettid), .count = count};
    strncpy(request.name, name, NAME_BYTES - 1);
    memcpy(request.words, words, count * sizeof *words);
    if (own_simulator) return own_simulator(&request);
    transfer((char*)&request, sizeof request, 1);
    for (;;) {
        int64_t order[3];
        transfer((char*)order, sizeof order, 0);
        if (order[0] == RETURN) return order[1];
        int64_t answer = obey(order[0], (char*)order[1], order[2]);
        transfer((char*)&answer, sizeof answer, 1);
    }
}

static void report_crash(int number, siginfo_t* info, void* context)
{
    mcontext_t* registers = &((ucontext_t*)context)->uc_mcontext;
    int64_t words[] = {getpid(), number, info->si_code, (int64_t)info->si_addr, (int64_t)registers, sizeof *registers};
    if (channel >= 0 && pthread_mutex_lock(&turn) == 0) exchange("crash", words, sizeof words / sizeof *words);
    raise(number);
}

static void leave_parents_simulator(void)
{
    close(channel);
    channel = -1;
    is_connected = 0;
    turn = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
}

static void adopt(int descriptor)
{
    static char stack[1 << 17];  // for the report of a stack overflow
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    channel = descriptor;
    fcntl(channel, F_SETFD, FD_CLOEXEC);
    pthread_atfork(NULL, NULL, leave_parents_simulator);
    void* frame;
    backtrace(&frame, 1);  // Its first call loads a library, which a signal handler must not.
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction ours = {.sa_sigaction = report_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND}, old;
    for (size_t i = 0; i < sizeof crashes / sizeof *crashes; ++i) {
        if (sigaction(crashes[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL) sigaction(crashes[i], &ours, NULL);
    }
}

// `jumar run` and its like serve the program that they start. A process that this one starts gets its own simulator.
__attribute__((constructor(101))) static void adopt_commands_channel(void)
{
    const char* offer = getenv("JUMAR_CHANNEL");
    int descriptor, command;
    if (offer && sscanf(offer, "%d,%d", &descriptor, &command) == 2 && command == getppid() && !PyRun_SimpleString) {
        unsetenv("JUMAR_CHANNEL");
        adopt(descriptor);
    }
}

static void start_simulator(void)
{
    int ends[2];
    pid_t child;
    posix_spawn_file_actions_t actions;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) give_up(strerror(errno));
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    char* command[] = {(char*)jumar_host_python, "-P", "-m", "jumar.cpp.host.run.server", NULL};
    if (posix_spawn(&child, jumar_host_python, &actions, NULL, command, environ)) {
        fprintf(stderr, "jumar: cannot start %s, the Python that this program was built with\n", jumar_host_python);
        give_up("build the program again, or start it with `jumar run`");
    }
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    adopt(ends[0]);
}

static void join_python(void)
{
    char code[160];
    snprintf(code, sizeof code, "__import__('importlib').import_module('jumar.cpp.host.run.server').attach(%p)",
             (void*)&own_simulator);
    int state = PyGILState_Ensure();
    int has_failed = !own_simulator && PyRun_SimpleString(code);
    PyGILState_Release(state);
    if (has_failed) give_up("this library needs Jumar in the Python that loads it");
}

static void introduce(void)
{
    int64_t words[] = {getpid(), &jumar_host_npu_arch ? jumar_host_npu_arch : 0, (int64_t)jumar_host_version};
    if (exchange("connect", words, sizeof words / sizeof *words)) give_up(NULL);
    is_connected = 1;
}

int64_t jumar_host_request(const char* name, const int64_t* words, int count)
{
    // Inside Python, its own lock does the job of ours, and holding both could deadlock.
    const int is_in_python = PyRun_SimpleString != NULL, saved = errno;
    if (!is_in_python) pthread_mutex_lock(&turn);
    if (!is_connected) {
        if (is_in_python) join_python();
        else if (channel < 0) start_simulator();
        introduce();
    }
    const int64_t result = exchange(name, words, count);
    if (!is_in_python) pthread_mutex_unlock(&turn);
    errno = saved;
    return result;
}

// A kernel's stub calls this with its arguments, and `jumar_launch` follows.
void jumar_host_prepare(const void* kernel, const void* slots)
{
    jumar_host_request("prepare", (int64_t[]){(int64_t)kernel, (int64_t)slots}, 2);
}

void jumar_launch(uint32_t blocks, void* stream)
{
    fflush(stdout);  // What the host has printed comes before what the kernel prints.
    jumar_host_request("launch", (int64_t[]){blocks, (int64_t)stream}, 2);
}

// `shapes` are the blocks and then the threads, each along x, y and z.
void jumar_host_launch_threads(const uint32_t* shapes, size_t dynamic_bytes, void* stream)
{
    fflush(stdout);
    int64_t words[8] = {(int64_t)stream, (int64_t)dynamic_bytes};
    for (int axis = 0; axis < 6; ++axis) words[2 + axis] = shapes[axis];
    jumar_host_request("launch_threads", words, 8);
}

void jumar_host_refuse_device_call(void)
{
    fflush(stdout);
    fputs("jumar: host code called a function that only a kernel may call\n", stderr);
    abort();
}
