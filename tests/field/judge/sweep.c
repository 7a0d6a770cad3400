// The main program of every sweep: job [--list] [FUNCTION]. It judges each slope at each point, in both modes, and
// prints those that are not right, then the counts. With --list it prints them all, and faults do not set its status.
#define _GNU_SOURCE
#include "sweep.h"
#include <math.h>
#include <regex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

typedef void request(const double *x, double *dx, double *y, double *dy);
request forward, reverse;

enum { SAMPLES = 8, STEPS = 6, SECONDS_A_TRY = 5, MOST_INPUTS = 64, MESSAGE_SIZE = 4096 };
// No sample may fall on a round number itself.
static const double FIRST_STEP = 0.01371, STEP_RATIO = 3.1;
// The gaps allowed among the differences, between them and a slope, and between two values of the function.
static const double AGREEMENT = 1e-8, TOLERANCE = 1e-6, VALUE_TOLERANCE = 1e-10;

enum outcome { RIGHT, STOPPED, WRONG, NOT_FINITE, CRASHED, NOT_JUDGED, OUTCOMES };
static const char *const OUTCOME_NAMES[OUTCOMES] = {"right", "stopped", "wrong", "not finite", "crashed", "not judged"};

// What a child process found. `scale` is the unit of gaps, which only the reference has.
struct answer {
  bool is_complete, is_stop;
  double value, slopes[MOST_INPUTS], scale;
  char message[MESSAGE_SIZE];
};

static double x[MOST_INPUTS];
static char function_name[NAME_SIZE], point_name[NAME_SIZE], input_name[NAME_SIZE];
static int counts[OUTCOMES];
static bool lists_all;
static regex_t stop_at_tie;

static void require(bool has_worked, const char *what) {
  if (!has_worked) perror(what), exit(2);
}

struct limit { double value, slope, largest_sample; };

// Of the polynomial through samples on one side. The point itself may take a shortcut, so it is not among them.
static struct limit limit_from_side(int input, double step) {
  struct limit limit = {0};
  double moved[MOST_INPUTS], y;
  memcpy(moved, x, sizeof x);
  for (int k = 1; k <= SAMPLES; k++) {
    moved[input] = x[input] + k * step;
    evaluate(moved, &y);
    double weight = 1, logarithmic_slope = 0;
    for (int j = 1; j <= SAMPLES; j++)
      if (j != k) weight *= (double)j / (j - k), logarithmic_slope -= 1. / j;
    limit.value += weight * y;
    limit.slope += weight * logarithmic_slope * y / step;
    limit.largest_sample = fmax(limit.largest_sample, fabs(y));
  }
  return limit;
}

// Shortens the step until both sides, at two steps, agree on the slope and meet the value. Otherwise the slope is NaN.
static void by_differences(int input, struct answer *answer) {
  evaluate(x, &answer->value);
  answer->slopes[input] = NAN;
  double step = FIRST_STEP;
  for (int tried = 0; tried < STEPS && isfinite(answer->value); tried++, step /= STEP_RATIO) {
    struct limit limits[] = {limit_from_side(input, step / STEP_RATIO), limit_from_side(input, -step / STEP_RATIO),
                             limit_from_side(input, step), limit_from_side(input, -step)};
    double slope = (limits[0].slope + limits[1].slope) / 2;
    double scale = fabs(slope) + fmax(limits[2].largest_sample, limits[3].largest_sample);
    bool agree = isfinite(scale);
    for (int k = 0; k < 4; k++)
      agree &= fabs(limits[k].slope - slope) + fabs(limits[k].value - answer->value) <= AGREEMENT * scale;
    if (agree) {
      answer->slopes[input] = slope, answer->scale = scale;
      return;
    }
  }
}

static void by_forward(int input, struct answer *answer) {
  double direction[MOST_INPUTS] = {0};
  direction[input] = 1;
  forward(x, direction, &answer->value, &answer->slopes[input]);
}

static void by_reverse(int input, struct answer *answer) { reverse(x, answer->slopes, &answer->value, &(double){1}); }

// A stop ends its process, and a library may hang or end it outside its domain.
static struct answer in_child(void method(int input, struct answer *), int input) {
  struct answer *shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  int output = memfd_create("output", 0), status;
  require(shared != MAP_FAILED && output >= 0, "memory for a child");
  fflush(stdout);
  pid_t child = fork();
  if (child == 0) {
    dup2(output, STDOUT_FILENO), dup2(output, STDERR_FILENO);
    // An alarm in processor time does not mind a busy machine.
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = SECONDS_A_TRY}, NULL);
    method(input, shared);
    shared->is_complete = true;
    _exit(0);
  }
  require(child > 0 && waitpid(child, &status, 0) == child, "a child");
  struct answer answer = *shared;
  require(pread(output, answer.message, MESSAGE_SIZE - 1, 0) >= 0, "a child's output");
  munmap(shared, sizeof *shared), close(output);

  int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  answer.is_stop = signal == SIGABRT && regexec(&stop_at_tie, answer.message, 0, NULL, 0) == 0;
  answer.message[strcspn(answer.message, "\n")] = 0;
  if (!*answer.message && signal) strcpy(answer.message, strsignal(signal));
  return answer;
}

static bool has_value_of(const struct answer *got, const struct answer *want) {
  return fabs(got->value - want->value) <= VALUE_TOLERANCE * want->scale;
}

static enum outcome outcome_of(int input, const struct answer *got, const struct answer *want) {
  if (!got->is_complete) return got->is_stop ? STOPPED : CRASHED;
  if (!isfinite(got->slopes[input])) return NOT_FINITE;
  bool is_close = fabs(got->slopes[input] - want->slopes[input]) <= TOLERANCE * want->scale;
  return is_close && has_value_of(got, want) ? RIGHT : WRONG;
}

// A slope that is right is not printed, so that its last digits do not show when two listings are compared.
static void judge(const char *mode, int input, const struct answer *got, const struct answer *want) {
  enum outcome outcome = got ? outcome_of(input, got, want) : NOT_JUDGED;
  bool is_quiet = outcome == RIGHT || outcome == NOT_JUDGED;
  counts[outcome]++;
  if (is_quiet && !lists_all) return;
  printf("%s | %s | by %s | %s | %s", function_name, point_name, input_name, mode, OUTCOME_NAMES[outcome]);
  if (is_quiet) printf("\n");
  else if (!got->is_complete) printf(" | want %.9g | %s\n", want->slopes[input], got->message);
  else if (!has_value_of(got, want)) printf(" | got the value %.17g, want %.17g\n", got->value, want->value);
  else printf(" | got %.9g, want %.9g\n", got->slopes[input], want->slopes[input]);
}

// Returns how many slopes could be judged.
static int judge_point(void) {
  struct answer gradient, tangent;
  int judged = 0;
  for (int input = 0; input < inputs; input++) {
    if (!name_input(input, input_name)) continue;
    struct answer want = in_child(by_differences, input);
    bool is_smooth = want.is_complete && isfinite(want.slopes[input]);
    if (is_smooth) tangent = in_child(by_forward, input);
    if (is_smooth && judged++ == 0) gradient = in_child(by_reverse, input);
    judge("forward", input, is_smooth ? &tangent : NULL, &want);
    judge("reverse", input, is_smooth ? &gradient : NULL, &want);
  }
  return judged;
}

static void judge_function(void) {
  int judged = 0;
  for (int point = 0; memset(x, 0, sizeof x), choose_point(point, x, point_name); point++) judged += judge_point();
  // A reference that always fails must not pass for a sweep without faults.
  if (judged == 0) printf("no slope of %s could be judged\n", function_name), exit(2);
}

// The name may leave out the arguments.
static bool is_called(const char *name) {
  size_t length = strlen(name);
  return strncmp(function_name, name, length) == 0 && (function_name[length] == 0 || function_name[length] == '(');
}

int main(int count, char **arguments) {
  if (inputs > MOST_INPUTS || outputs != 1) return printf("a sweep has 1 output and up to %d inputs\n", MOST_INPUTS), 2;
  lists_all = count > 1 && strcmp(arguments[1], "--list") == 0;
  const char *only = arguments[1 + lists_all];
  regcomp(&stop_at_tie, ":[0-9]+:[0-9]+: error: .*\\<tie\\>", REG_EXTENDED | REG_NOSUB);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0});

  int functions = 0;
  for (int number = 0; choose_function(number, function_name); number++)
    if (!only || is_called(only)) judge_function(), functions++;
  if (functions == 0) return printf("there is no such function\n"), 2;
  if (lists_all) return 0;
  for (int k = 0; k < OUTCOMES; k++) printf("%d %s%s", counts[k], OUTCOME_NAMES[k], k + 1 < OUTCOMES ? ", " : "\n");
  return counts[WRONG] + counts[NOT_FINITE] + counts[CRASHED] > 0;
}
