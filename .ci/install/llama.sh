# shellcheck shell=bash
conda_programs 'llama.cpp=*=cpu*' llama-server

export SPEXC_TEST_GGUF="$SPEXC_CI_CACHE/smollm2-135m-instruct.gguf"
if [ ! -f "$SPEXC_TEST_GGUF" ]; then
  python_packages gguf safetensors numpy huggingface_hub
  "$SPEXC_CI_CACHE/venv/bin/python" .ci/make-gguf.py HuggingFaceTB/SmolLM2-135M-Instruct "$SPEXC_TEST_GGUF"
fi

export SPEXC_TEST_VISION_GGUF="$SPEXC_CI_CACHE/smolvlm-256m-instruct.gguf"
if [ ! -f "$SPEXC_TEST_VISION_GGUF" ]; then
  python_packages gguf safetensors numpy huggingface_hub
  "$SPEXC_CI_CACHE/venv/bin/python" .ci/make-gguf.py HuggingFaceTB/SmolVLM-256M-Instruct "$SPEXC_TEST_VISION_GGUF" "$SPEXC_TEST_VISION_GGUF.mmproj"
fi

export SPEXC_TEST_EMBEDDING_GGUF="$SPEXC_CI_CACHE/all-minilm-l6-v2.gguf"
if [ ! -f "$SPEXC_TEST_EMBEDDING_GGUF" ]; then
  python_packages gguf safetensors numpy huggingface_hub
  "$SPEXC_CI_CACHE/venv/bin/python" .ci/make-embedding-gguf.py sentence-transformers/all-MiniLM-L6-v2 "$SPEXC_TEST_EMBEDDING_GGUF"
fi
