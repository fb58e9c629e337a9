/**
 * The Python side. It reads a line of JSON for the files and then one for each call, and answers each with a line.
 * It keeps the real standard streams to itself, so that no function can read a request or forge an answer by mistake.
 */
export const WORKER = String.raw`
import contextlib, dataclasses, enum, importlib.util, inspect, io, json, math, os, re, signal, sys, traceback, types, typing

signal.signal(signal.SIGINT, signal.SIG_IGN)
requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
functions, paths = {}, set()
UNIONS = typing.Union, getattr(types, "UnionType", typing.Union)

def plain(value):
    if isinstance(value, enum.Enum):
        return plain(value.value)
    if dataclasses.is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if hasattr(type(value), "model_dump"):
        return plain(value.model_dump())
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple, set, types.GeneratorType)):
        return [plain(item) for item in value]
    is_exact = abs(value) < 2**53 if isinstance(value, int) else isinstance(value, float) and math.isfinite(value)
    return value if value is None or isinstance(value, str) or is_exact else str(value)

class Embedded:
    def __init__(self, files):
        self.files = {os.path.splitext(os.path.basename(file["location"]))[0]: file for file in files}
    def find_spec(self, name, path=None, target=None):
        return importlib.util.spec_from_loader(name, self) if name in self.files else None
    def create_module(self, spec):
        return None
    def exec_module(self, module):
        run(self.files[module.__name__], module)

def run(file, module):
    path = module.__file__ = os.path.abspath(file["location"])
    paths.add(path)
    sys.path.insert(0, os.path.dirname(path))
    exec(compile(file["text"], path, "exec"), module.__dict__)
    file["module"] = module

def load(files):
    sys.meta_path.insert(0, Embedded(files))
    for file in files:
        if "module" not in file:
            name = os.path.splitext(os.path.basename(file["location"]))[0]
            module = types.ModuleType(name)
            sys.modules.setdefault(name, module)
            run(file, module)
        functions.update({spec["name"]: getattr(file["module"], spec["name"]) for spec in file["functions"]})

def fitted(kind, value):
    parts = [part for part in typing.get_args(kind) if part not in (type(None), ...)]
    if isinstance(value, dict) and typing.get_origin(kind) is dict and parts:
        return {key: fitted(parts[-1], item) for key, item in value.items()}
    if isinstance(value, list) and len(parts) == 1 and typing.get_origin(kind) not in UNIONS:
        return [fitted(parts[0], item) for item in value]
    # An integer too long for JavaScript travels as the text of its digits.
    if isinstance(value, str) and re.fullmatch(r"-?[1-9][0-9]{15,}", value):
        kinds = parts if typing.get_origin(kind) in UNIONS else [kind]
        if str not in kinds and (int in kinds or float in kinds):
            return int(value)
    if value is None or typing.get_origin(kind):
        return fitted(parts[0], value) if value is not None and type(None) in typing.get_args(kind) and len(parts) == 1 else value
    if kind is str and not isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(kind, enum.EnumMeta):
        return kind(value)
    if isinstance(value, dict) and hasattr(kind, "model_validate"):
        return kind.model_validate(value)
    if isinstance(value, dict) and isinstance(kind, type) and issubclass(kind, dict):
        return all_fitted(kind, value)
    return kind(**all_fitted(kind, value)) if isinstance(value, dict) and dataclasses.is_dataclass(kind) else value

def all_fitted(owner, values, implied={}):
    try:
        kinds = typing.get_type_hints(owner)
    except Exception:
        kinds = {}
    return {name: fitted(kinds.get(name, implied.get(name)), value) for name, value in values.items()}

def call(name, arguments):
    function = functions[name]
    parameters = inspect.signature(function).parameters.values()
    given = all_fitted(function, arguments, {each.name: int for each in parameters if type(each.default) is int})
    leading = [each for each in parameters if each.kind is each.POSITIONAL_ONLY]
    positional = [given.pop(each.name, each.default) for each in leading if each.name in given or each.default is not each.empty]
    result = function(*positional, **given)
    result = importlib.import_module("asyncio").run(result) if isinstance(result, types.CoroutineType) else result
    returned = plain(result)
    return {"returned": returned, **({"isData": True} if isinstance(returned, str) and not isinstance(result, str) else {})}

for line in requests:
    request, printed = json.loads(line), io.StringIO()
    try:
        with contextlib.redirect_stdout(printed):
            answer = {"returned": load(**request)} if "files" in request else call(**request)
    except BaseException as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in paths]
        place = " (%s:%d)" % (os.path.basename(frames[-1].filename), frames[-1].lineno) if frames else ""
        answer = {"error": "%s: %s%s" % (type(error).__name__, error, place)}
    answers.write(json.dumps({**answer, "printed": printed.getvalue()}) + "\n")
    answers.flush()
`;
