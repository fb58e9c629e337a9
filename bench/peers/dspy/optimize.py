"""Usage: optimize.py search|score ADDRESS TASK OPTIMIZER SEED plain|json

The programs of bench/optimize in DSPy. It reads the rows in the current folder. `search` writes program.json there,
and `score` prints that program's score on the test rows.
"""

import json
import sys
from pathlib import Path
from typing import Literal

import dspy
from dspy import lm15
from dspy.adapters.base import Prompt


class Read(dspy.Signature):
    """Name the city that the traveller is going to."""

    message: str = dspy.InputField()
    city: str = dspy.OutputField()


class Find(dspy.Signature):
    """Name the product that the customer wants, in one word."""

    message: str = dspy.InputField()
    product: str = dspy.OutputField()


class Place(dspy.Signature):
    """Say which aisle has this product."""

    product: str = dspy.InputField()
    aisle: Literal["food", "clothes", "tools", "furniture"] = dspy.OutputField()


class City(dspy.Module):
    def __init__(self):
        self.read = dspy.Predict(Read)

    def forward(self, message):
        return self.read(message=message)


class Aisle(dspy.Module):
    def __init__(self):
        self.find = dspy.Predict(Find)
        self.place = dspy.Predict(Place)

    def forward(self, message):
        return self.place(product=self.find(message=message).product)


class PlainAdapter(dspy.JSONAdapter):
    """Sends the messages that spexc sends, so that only the searches differ. MIPROv2's own prompts are unchanged."""

    def format(self, signature, demos, inputs):
        (given, *_), (wanted, *_) = signature.input_fields, signature.output_fields
        if wanted not in ("city", "product", "aisle"):
            return super().format(signature, demos, inputs)

        def question(values):
            return lm15.Message.user(f"{signature.instructions}\n{values[given]}")

        def answer(values):
            return lm15.Message.assistant(json.dumps({wanted: values[wanted]}, ensure_ascii=False))

        turns = [turn(demo) for demo in demos if given in demo and wanted in demo for turn in (question, answer)]
        return Prompt([*turns, question(inputs)], system=Path("system.txt").read_text("utf8"))


command, address, task, optimizer, seed, adapter = sys.argv[1:]


def examples(split):
    rows = map(json.loads, Path(f"{split}.jsonl").read_text("utf8").splitlines())
    return [dspy.Example(message=row["message"], **{task: row["expected"]}).with_inputs("message") for row in rows]


train, validation = examples("train"), examples("validation")


def metric(example, prediction, trace=None):
    return example[task] == prediction[task]


def model(**settings):
    return dspy.LM("local/smollm2", api_key="none", **settings)


# Unless it is told that the server takes a schema, DSPy does not constrain the reply.
lm15.register_provider(
    lm15.ProviderDefinition.chat(
        lm15.AccessPolicy(provider="local", base_url=f"{address}/v1"), compat=lm15.OpenAIChatCompat()
    ),
    supports=lm15.ModelSupport(response_schema=True),
)
# The cache lasts for one search, so that none is paid for by another.
dspy.configure_cache(enable_disk_cache=False)
dspy.configure(
    lm=model(temperature=0, max_tokens=40),
    adapter={"plain": PlainAdapter, "json": dspy.JSONAdapter}[adapter](),
    num_threads=1,
    max_errors=10_000,
)

program = {"city": City, "aisle": Aisle}[task]()
OPTIMIZERS = {
    "none": lambda: program,
    "BootstrapFewShot": lambda: dspy.BootstrapFewShot(metric).compile(program, trainset=train),
    "BootstrapFewShotWithRandomSearch": lambda: dspy.BootstrapFewShotWithRandomSearch(
        metric, num_candidate_programs=4
    ).compile(program, trainset=train, valset=validation),
    "MIPROv2": lambda: dspy.MIPROv2(
        metric, auto="light", seed=int(seed), prompt_model=model(max_tokens=200, seed=int(seed))
    ).compile(program, trainset=train, valset=validation),
}

if command == "search":
    OPTIMIZERS[optimizer]().save("program.json")
else:
    program.load("program.json")
    print(dspy.Evaluate(devset=examples("test"), metric=metric)(program).score)
