/* What the specs need of a process that Lua cannot do: sleep, fork, and look at signal handlers. */
#include <lauxlib.h>
#include <unistd.h>

#include "os/os.h"

/* (seconds), which is less than 1. */
static int l_sleep(lua_State *L) {
  usleep((useconds_t)(luaL_checknumber(L, 1) * 1e6));
  return 0;
}

#ifndef _WIN32
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

/* Gives nothing in the child, and in the parent the child's wait status. */
static int l_fork(lua_State *L) {
  int status = -1;
  (void)fflush(NULL);
  pid_t child = fork();
  if (child == 0) return 0;
  waitpid(child, &status, 0);
  lua_pushinteger(L, status);
  return 1;
}

static void ignore(int number) {
  (void)number;
}

/* Gives the signals whose handler is not the one that `claim` set. */
static int visit_signals(lua_State *L, int claims) {
  static const int signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGILL,  SIGTRAP,
                                SIGABRT, SIGBUS,  SIGUSR1, SIGSEGV, SIGUSR2,
                                SIGPIPE, SIGTERM, SIGXCPU, SIGXFSZ, SIGSYS};
  lua_newtable(L);
  for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
    struct sigaction ours = {.sa_handler = ignore}, now;
    sigaction(signals[i], claims ? &ours : NULL, &now);
    if (now.sa_handler == ignore) continue;
    lua_pushinteger(L, signals[i]);
    lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
  }
  return 1;
}

static int l_claim_signals(lua_State *L) {
  return visit_signals(L, 1);
}

static int l_lost_signals(lua_State *L) {
  return visit_signals(L, 0);
}
#endif

OS_EXPORT int luaopen_spec_process(lua_State *L) {
  static const luaL_Reg functions[] = {
#ifndef _WIN32
      {"fork", l_fork},
      {"claim_signals", l_claim_signals},
      {"lost_signals", l_lost_signals},
#endif
      {"sleep", l_sleep},
      {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
