#!/bin/bash
# Installs the five agent CLIs for tests/agents, outside the checkout, and prints the folder.
# No package's install script runs. Their commands are in bin/, by links that survive a bind mount.
set -euo pipefail
folder=${CODEWORK_TEST_AGENTS:-${XDG_CACHE_HOME:-$HOME/.cache}/codework-agents}
packages=(
  @anthropic-ai/claude-code@2.1.358
  @openai/codex@0.177.3
  @earendil-works/pi-coding-agent@1.11.0
  opencode-ai@1.19.5
  @google/gemini-cli@0.72.0
)
mkdir -p "$folder/bin"
cd "$folder"
if [ "$(cat installed 2>/dev/null)" != "${packages[*]}" ]; then
  # pi needs Node 22.19, and Debian has an older one.
  [ -x node/bin/node ] || micromamba create --quiet --yes --prefix "$PWD/node" --channel conda-forge nodejs=22 >&2
  ln -sf ../node/bin/node bin/node
  rm -rf node_modules package.json package-lock.json
  PATH=$PWD/node/bin:$PATH npm install --ignore-scripts --no-audit --no-fund --prefix . "${packages[@]}" >&2
  arch=$(node -p process.arch)
  ln -sf "../node_modules/@anthropic-ai/claude-code-linux-$arch/claude" bin/claude
  ln -sf "../node_modules/opencode-linux-$arch/bin/opencode" bin/opencode
  for name in codex pi gemini; do ln -sf "../node_modules/.bin/$name" "bin/$name"; done
  echo "${packages[*]}" >installed
fi
echo "$folder"
