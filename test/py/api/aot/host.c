/* Uses the library of test_wrapper.py as a host program might: `host SCENARIO`. */
#define _GNU_SOURCE
#include <assert.h>
#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "model.h"

enum { N = model_ARG0_LENGTH, CALLERS = 4 };

static __typeof__(model) *function;
static int32_t inputs[CALLERS][N], outputs[CALLERS][N];

static void *load(void) {
  void *library = dlopen("./libmodel.so", RTLD_NOW);
  assert(library);
  function = dlsym(library, "model");
  return library;
}

static void check(int caller, int32_t seed) {
  int32_t *x = inputs[caller], *y = outputs[caller];
  for (int i = 0; i < N; i++) x[i] = seed + i;
  assert(function(x, y) == 0);
  for (int i = 0; i < N; i++) assert(y[i] == 4 * x[i]);
}

static void *check_often(void *argument) {
  int caller = (int)(intptr_t)argument;
  for (int i = 0; i < 20; i++) check(caller, 1000 * caller + i);
  return NULL;
}

static void print_threads(void) {
  int count = 0;
  DIR *tasks = opendir("/proc/self/task");
  for (struct dirent *task; (task = readdir(tasks));) count += task->d_name[0] != '.';
  closedir(tasks);
  printf("%d\n", count);
  fflush(stdout);
}

int main(int argc, char **argv) {
  assert(argc == 2);
  void *library = load();
  if (!strcmp(argv[1], "pinned")) {
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET(sched_getcpu(), &cores);
    assert(sched_setaffinity(0, sizeof cores, &cores) == 0);
  } else if (!strcmp(argv[1], "concurrent")) {
    pthread_t callers[CALLERS];
    for (intptr_t i = 0; i < CALLERS; i++) pthread_create(&callers[i], NULL, check_often, (void *)i);
    for (int i = 0; i < CALLERS; i++) pthread_join(callers[i], NULL);
    return 0;
  } else if (!strcmp(argv[1], "fork")) {
    check(0, 1);
    int status;
    if (fork() == 0) setenv("HLOOM_NUM_THREADS", "2", 1);
    else assert(wait(&status) > 0 && status == 0);
  } else if (!strcmp(argv[1], "dlclose")) {
    for (int i = 0; i < 5; i++) {
      check(0, i);
      assert(dlclose(library) == 0);
      usleep(2000);
      library = load();
    }
  } else if (!strcmp(argv[1], "exhausted")) {
    struct rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    setrlimit(RLIMIT_AS, &(struct rlimit){0, limit.rlim_max});
    inputs[0][0] = 1;
    assert(function(inputs[0], outputs[0]) == 1 && outputs[0][0] == 0);
    setrlimit(RLIMIT_AS, &limit);
  } else if (!strcmp(argv[1], "null")) {
    assert(function(NULL, outputs[0]) == 2 && function(inputs[0], NULL) == 2);
  }
  check(0, 7);
  print_threads();
  return 0;
}
