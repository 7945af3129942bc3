// Calls a C or C++ probe's functions beside the submission, as its user. ../words.py has the protocol.
//
// Each takes one argument, text or bytes, and what it writes comes back as the same kind.

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

// A fix may give a new function the name of one of the probe's.
#ifndef __cplusplus
int @FUNCTION@() __asm__("worker_probe_@FUNCTION@");
#endif

#include "@PROBE@"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __cplusplus
#include <cxxabi.h>
#include <new>
#include <stdexcept>
#include <typeinfo>
#endif

typedef int worker_function(const char *input, size_t size, FILE *output);

static FILE *worker_replies;

static void worker_spell(char kind, const char *bytes, size_t size) {
    size_t at;
    fputc(' ', worker_replies);
    fputc(kind, worker_replies);
    for (at = 0; at < 2 * size; at++) {
        fputc("0123456789abcdef"[(unsigned char)bytes[at / 2] >> (at % 2 ? 0 : 4) & 15], worker_replies);
    }
}

static void worker_reply(const char *kind, const char *name, const char *message) {
    fputs(kind, worker_replies);
    worker_spell('s', name, strlen(name));
    worker_spell('s', message, strlen(message));
}

// No longer than it must be, so that the sanitizer sees a read past the end. Only text has a final NUL.
// The sanitizer lets one byte of an empty block be read, so empty bytes are the end of a block.
static char *worker_read(const char *word, size_t *size) {
    size_t at;
    char *bytes;
    *size = strlen(word) / 2;
    bytes = (char *)calloc(*size + (word[0] == 's' || !*size), 1);
    for (at = 0; at < 2 * *size; at++) {
        char digit = word[at + 1];
        bytes[at / 2] = (char)((unsigned char)bytes[at / 2] << 4 | (digit <= '9' ? digit - '0' : digit - 'a' + 10));
    }
    return bytes;
}

#ifdef __cplusplus
static void worker_raised(const char *message) {
    char *name = abi::__cxa_demangle(abi::__cxa_current_exception_type()->name(), NULL, NULL, NULL);
    worker_reply("raised", name, message);
    free(name);
}
#endif

static void worker_call(worker_function *function, const char *word) {
    size_t size, length;
    char *block = worker_read(word, &size), *input = block + (word[0] == 'b' && !size), *written;
    FILE *output = open_memstream(&written, &length);
#ifdef __cplusplus
    try
#endif
    {
        int status = function(input, size, output);
        fflush(output);
        if (status) {
            worker_reply("raised", "Refusal", written);
        } else {
            fputs("value", worker_replies);
            worker_spell(word[0], written, length);
        }
    }
#ifdef __cplusplus
    catch (const std::bad_alloc &) {
        worker_reply("fault", "limit", "it ran out of memory");
    } catch (const std::exception &error) {
        worker_raised(error.what());
    } catch (...) {
        worker_raised("");
    }
#endif
    fclose(output);
    free(written);
    free(block);
}

static void worker_answer(char *line) {
    size_t size;
    char *rest, *words[4], *name, missing[200];
    worker_function *function = NULL;
    for (size = 0; size < 4; size++) words[size] = strtok_r(size ? NULL : line, " \n", &rest);
    name = worker_read(words[1] ? words[1] : "s", &size);
    if (!strcmp(name, "@FUNCTION@")) function = @FUNCTION@;
    snprintf(missing, sizeof missing, "@PROBE@ has no function %.80s", name);
    free(name);
    if (words[1] && !function) {
        worker_reply("fault", "load", missing);
    } else if (!words[2]) {
        fputs("value n", worker_replies);
    } else if (strcmp(words[2], "l1") || !strchr("sb", words[3][0])) {
        worker_reply("fault", "load", "the test calls it wrongly: it takes one argument, text or bytes");
    } else {
        worker_call(function, words[3]);
    }
}

int main(int argc, char **argv) {
    FILE *requests = fdopen(atoi(argv[argc - 2]), "r");
    char *line = NULL;
    size_t room = 0;
    worker_replies = fdopen(atoi(argv[argc - 1]), "w");
    fcntl(fileno(requests), F_SETFD, FD_CLOEXEC);
    fcntl(fileno(worker_replies), F_SETFD, FD_CLOEXEC);
    while (getline(&line, &room, requests) > 0) {
        worker_answer(line);
        fputc('\n', worker_replies);
        fflush(worker_replies);
    }
    return 0;
}
