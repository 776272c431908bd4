R"keys(
# Each object of a spec, with a row for each key: name | type | default | meaning.
# A type is JSON's, a list of words in quotes, an @object, a [list], a {map by name}, or several with "or".
# The reader refuses any other key, and `./dev format` writes the reference's page and schema from this.

@spec
parameters | {[any] or @values or @range} or string | | By name: a list of values, or an object. Or the path of a Kernel Tuner T1 file
baseline | {any} | the first valid | The configuration to beat. What it leaves out takes its first value
constraints | [string] | | Python expressions that a configuration must meet
groups | {@group} | one | Parameters that act on different parts of the program. Each group has its own tuner
start | [{any}] | | Configurations to try first. What one leaves out is the baseline's
warm | [string] | | Recorded spaces from other devices, which the tuner starts from
shapes | [{any}] or string or @shapes | | Asks for a choice on each shape: a list of sizes with a `weight`, a table, or a PyTorch trace
max_kernels | integer | | With `shapes`: the most configurations beside the fallback
source | @source | | The code that may change
build | command | | Runs once for each state
check | command | | Passes by exit status 0
outputs | command | | Prints what must agree with the baseline's: words and integers exactly, and reals within `tolerance`. More than 16 reals after the same word are an array; of fewer, each is its own scale
tolerance | @tolerance | | For `outputs`, and with `source` for the timed run's output
tokens | @tokens | | Compares a server's greedy completions with the baseline's
accuracy | @accuracy | | A score that may fall by a tolerance
measure | command | | One run
worker | command or @worker | | In place of `measure`: a process that stays up, and answers each line of JSON with one
serve | @serve | | A server that is up during each check and each sample
metric | @metric | the wall time | Where a run's figure is
limits | {@limit} | | Bounds on other fields of a run's result. If the baseline is beyond one, the first state within all is kept, even if it is slower
profile | command or @report | | Gives a profiler's file, or a JSON object of names and times. If it names `{port}`, the server is up
env | {word} | | Variables for every command
launcher | command | | Goes in front of every command. Deadlines and memory caps reach only its own processes
sandbox | boolean or @sandbox | on with `source` | Confines every command
protected | [string] | | Files and folders that no candidate may change
slots | [@slot] | one | Places that can measure at the same time, such as GPUs
workers | integer | the slots' number | Jobs under way at once. More than the slots lets candidates build in parallel
slurm | @slurm | | Runs each job on a node of its own
timeout_s | number | 600 | For each command
build_timeout_s | number | `timeout_s` | For a build
memory_mb | number | | Resident memory of a command's process group
max_trials | integer | 100 | Candidates, not runs. With `shapes`, 25 for each, or as many as fit `max_time_s`
max_time_s | number | | For the search, its final measurement and the credit together
target | number | | Stop at this figure
plateau | integer | | Stop after this many trials in a row with no keep
seed | integer | 0 | Of the search, and of the runs' seeds
measurement | @measurement | | What a keep needs
critic | @critic | | When the critic doubts a trial, or ends the search
knowledge | @knowledge | | What is tuned, and on what, for the knowledge base
credit | boolean or @credit | on; off with `serve` | Measures what each change was worth
tradeoff | boolean or string or @tradeoff | off | Measures speed against `"accuracy"`, or against the limit of this name
model | @server or @program or @replies | | A language model that changes `source`
agents | @agents | | How that model works

@values
values | [any] or {any} | | A value of `null` is no argument, and a list is several. In an object, each name stands for its arguments
when | string | | The parameter is active only if this is true, and is otherwise `null`

@range
min | number | | The least value
max | number | | The greatest
step | integer | 1 | For integers
log | boolean | false | Whether ratios matter, and not differences
type | "integer real" | by the ends | It is real if either end has a decimal point or an exponent
when | string | | As for `values`

@group
parameters | [string] | | Its parameters. Those in no group share one more tuner
bottlenecks | [string] | all | The parts or profile entries that it affects: any part of a name, in any letter case, or a pattern with `*`
kind | string | | The category of its changes, which picks the priors

@shapes
file | string | | A table or a PyTorch trace
sizes | [string] | M, N, K | A table's columns. A trace has `m`, `n`, `k`, `type` and `batch`; without `batch`, batched products are left out

@source
folder | string | the spec's | What each version gets a copy of. Commands run in the copy, and `protected` is relative to it
editable | [string] | all but scripts that commands name | The files that may change, as patterns with `*`; never protected or hidden files, or links. They may hold 16 MiB of text. A `model` needs this key, and takes 1 MiB
task | string | | What the program is for, in words for an agent

@tolerance
precision | "fp64 fp32 fp16 bf16" | fp32 | Gives all the limits below
absolute | number | 0 | An element may be off by this,
of_scale | number | | and this times the reference's mean size,
relative | number | | and this times its own reference. If there are no reals, these three let integers differ too
mean_rel_l1 | number | | The mean error over the reference's mean size
bias | number | | The same with signs, and the error of scale
pearson | number | | The least correlation
cosine | number | | The least cosine

@tokens
prompts | [string] | | Give several: after a tolerated difference, the rest of a text cannot be compared
model | string | | The name that the server wants
path | string | /v1/completions | Of an OpenAI-compatible server
max_tokens | integer | 32 | The length of each completion
top | integer | 5 | Where the tokens differ, each side's must be among this many likeliest of the other side
max_logprob_error | number | 0.5 | How far the log-probability of any of the baseline's tokens may be off
mean_logprob_error | number | 0.15 | The same, on average
sure | number | 0.5 | If the baseline gives its token more probability than this, the candidate must choose it too

@accuracy
command | command | `measure` | Gives the score
file | string | standard output | Where it writes it
name | string | | The score's field
tolerance | number | | How far it may be worse than the baseline's
goal | "min max" | | With none, a change either way counts, unless the score is named `accuracy`, `acc`, `cosine`, `recall` or `f1`
held_out | command or @report | | Gives the score on data that the search never sees

@report
command | command | | What to run
file | string | standard output | Where it writes its result

@worker
command | command | | It is started again after a failure, when its arguments or variables change, for each pair of the final measurement, and for each state if the spec has a `build`, a `source` or a `sandbox`
restart | [string] | | Further parameters that only take effect at a start
warmup | integer | 1 | Answers that are thrown away after each start

@serve
command | command | | It must stay in the foreground, and listen on 127.0.0.1
ready | string or command | a connection | A path that must answer 200, or a command that must exit 0
timeout_s | number | 600 | To become ready
grace_s | number | 10 | Between SIGTERM and SIGKILL
warmup | integer | 1 | Runs of `measure` that are thrown away after a start
runs | integer | 1 | Runs that count. They share one start's luck, so their median is one sample

@metric
name | string | | A field of the result, which must be positive. Dots lead into objects and lists, as in `results.0.median`
goal | "min max" | min | A name such as `tokens_per_s` needs it
row | string | | For Google Benchmark, cargo-criterion and llama-bench. A pattern with `*` gives the geometric mean of its rows
file | string | standard output | The run must write it. Of a file that it adds to, only the new lines are read. With several slots, put `{slot}` in the name
workload | [string] | | Fields, such as a problem size, that must be the baseline's at the same `{seed}`
origin | "measured recorded modelled" | measured | Where the figure comes from
parts | string or @parts | | A field that holds an object of names and times
free | [string] | | With `source`: fields that may differ from the baseline's, by name or pattern

@parts
file | string | | A profiler's file that each run writes. Its 200 largest kernels count

@limit
max | number | | The field's greatest value
min | number | | Its least

@sandbox
read | [string] | | Further files and folders that commands may read
env | [string] | | Further variables that they inherit
network | boolean | false | Opens all of the network

@slot
env | {word} | | Such as `HIP_VISIBLE_DEVICES`
port | integer | | For `{port}`

@slurm
jobs | integer | 2 | Under way at once
sbatch | [word] or word | | Further options
program | string | this one | The path of `pleach` on the nodes
poll_s | number | 5 | Between looks at the queue

@measurement
warmup | integer | 1; 0 with `serve` | Runs of each state that are thrown away before pairs. Any other value applies to single runs too
min_pairs | integer | 4 | Pairs before anything is called better
max_pairs | integer | 24 | Bounds the effort on a close call. Raise it to find smaller gains
final_pairs | integer | 12; 6 with `serve` | For the final speed-up, and for the critic's doubts
min_gain | number | 0.005 | A smaller relative gain is not kept
alpha | number | 0.01 | Where no candidate is better, one is kept with a chance of at most twice this
retries | integer | 0 | Failed runs that every job ignores. With 0, the baseline shows whether the benchmark is flaky
screen_gain | number | | It has no effect; a stored run may have been begun with it
max_speedup | number | 50 | A larger gain is kept only if the wall time shows a gain too
cutoff | number | 3 | A run is ended once it is this many times slower than the current state's, and two seconds more; 0 for never

@critic
amdahl_slack | number | 1.25 | A gain is doubted if it is this many times what the bottleneck's share allows
max_drift | number | 1.3 | A keep is doubted if its reference has changed speed by this factor, unless the gain is this many times larger still
max_crash_rate | number | 0.95 | The search stops if more than this part of the last 40 trials crashed
max_machine_faults | integer | 8 | It stops after this many faults of the machine in a row
stall_s | number | 3600 | It stops if no job ends for this long, beyond the commands' own timeouts
min_disk_mb | number | 64 | It pauses, and then stops, if less is free
min_memory_mb | number | 128 | The same
max_leftovers | integer | 16 | The same, if more processes are left over
max_attempts | integer | 4 | How often a job runs when something other than its candidate keeps failing

@knowledge
workload | string | a hash of `measure` and the parameters' names | What is tuned
family | string | | Of related workloads
hardware | string | the processor's name | Name your GPU here
instruction_set | string | | Of related hardware
versions | {word} | | A change measures a stored result again

@credit
budget | integer | 64, or six for each change | Subsets to measure. All 2^n give exact terms
pairs | integer | 4 | For each subset. Whether a change can go takes three times as many, and at least 12
tolerance | number | 0.01 | A subset is as fast as the best state if the whole interval of its loss is within this
failed_subsets | "no_gain leave_out" | no_gain | Whether a subset that does not work counts as a speed-up of 1, or is estimated from the others

@tradeoff
against | string | accuracy | Or the name of a limit
points | integer | 8 | The most states to measure
pairs | integer | 8 | For each

@server
api | "openai anthropic" | openai | Its protocol
url | string | | The base, with its version: `http://127.0.0.1:8080/v1`
name | string | | The model's
key_variable | string | | The variable that holds the key. No other command inherits it
max_tokens | integer | 4096 | Of a reply. If a model's thinking uses up the default, it is asked again with 32,768
temperature | number | | None is sent unless you give one
extra | {any} | | A JSON merge patch on each request
timeout_s | number | 600 | Of silence
patience_s | number | 1800 | For an outage. The run then stops, and the same command resumes it

@program
command | [string] | | It runs unconfined in a copy of the sources, reads the prompt on standard input, and edits the files or prints its answer
key_variable | string | | As for a server
timeout_s | number | 1800 | For a call
patience_s | number | 60 | For an outage

@replies
replies | string | | A run's `replies.jsonl`, or lines of `{"when": "text in the prompt", "text": "the reply"}`

@agents
domains | [string or @domain] | all five | Any of `kernel`, `framework`, `compiler`, `communication` and `dispatch`, or your own
at_once | integer | 2 | Specialists in each round
rounds | integer | 3 | At each state. Once all of a round have declined, it has no more
repairs | integer | 2 | Further tries after a patch that does not apply, build or pass
max_tokens | integer | | For the whole run. When it is spent, the campaign ends as usual
advise | boolean | false | The model explains failures that no rule recognises. It has no say in a keep
prompts | @prompts | | In place of the built-in texts
tools | {@tool} | | Their reports go into the prompts
policy | string | | A study's `policy.json`. Tools that are unlikely to help are then not run
planner | @server or @program or @replies | | Reads the reports, and writes one plan for each state, which the specialists see in their place

@domain
name | string | | Its kind of action
mandate | string | | What the model is told to work on
bottlenecks | [string] | all | The profile entries that it takes

@prompts
specialist | string | | With `{mandate}`
planner | string | | Asks for a plan
coder | string | | Asks for code from a plan
summariser | string | | Asks for a summary of one report
dummy_plan | string | | For a study's condition `DP`
patch_form | string | | Says how to write a change
advisor | string | | With `{classes}`

@tool
command | command | | Prints a report, in the program's folder. `debugger`, `analyzer` and `profiler` need none
keep | [string] | | For the formatted form: the texts that a line must hold, such as `error`
form | "formatted raw summarised off" | formatted | In a study: the first 40 distinct lines to keep, 16,000 bytes, a model's summary, or nothing
compiler | command | c++ -O3 | For the analyzer
)keys"
