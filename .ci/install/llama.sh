# shellcheck shell=bash
conda_programs 'llama.cpp=*=cpu*' llama-server

export SPEXC_TEST_GGUF="$SPEXC_CI_CACHE/smollm2-135m-instruct.gguf"
if [ ! -f "$SPEXC_TEST_GGUF" ]; then
  python_packages gguf safetensors numpy huggingface_hub
  "$SPEXC_CI_CACHE/venv/bin/python" .ci/make-gguf.py HuggingFaceTB/SmolLM2-135M-Instruct "$SPEXC_TEST_GGUF"
fi
