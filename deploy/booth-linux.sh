#!/usr/bin/env bash
# Sets up a Debian or Ubuntu booth for the user who runs it: booth-linux.sh SERVER KEY_FILE
set -euo pipefail
[ $# = 2 ] || { echo "Usage: $0 SERVER[:PORT] KEY_FILE" >&2; exit 2; }
server=$1 key=$2
source=$(cd "$(dirname "$0")/.." && pwd)
export FACELAB_HOME="$HOME/.local/share/facelab"

sudo apt-get update
sudo apt-get install -y python3-venv libgl1 libglu1-mesa fontconfig fonts-noto-cjk libjack-jackd2-0 libasound2-dev
# PsychoPy needs an older Python than the system's may be. uv finds or fetches one.
python3 -m venv --clear "$FACELAB_HOME/uv"
"$FACELAB_HOME/uv/bin/pip" install uv
"$FACELAB_HOME/uv/bin/uv" venv --clear --no-project --python '>=3.11,<3.13' "$FACELAB_HOME/venv"
"$FACELAB_HOME/uv/bin/uv" pip install --compile-bytecode --python "$FACELAB_HOME/venv" "$source/client"
"$FACELAB_HOME/venv/bin/faceclient" --enrol "$key"

# The terminal stays open, so that an assistant can read the last message.
{
    echo '#!/usr/bin/env bash'
    printf 'FACELAB_HOME=%q %q --server %q "$@"\n' "$FACELAB_HOME" "$FACELAB_HOME/venv/bin/faceclient" "$server"
    echo 'read -r -p "Press Enter to close."'
} > "$FACELAB_HOME/booth"
chmod +x "$FACELAB_HOME/booth"

mkdir -p "$HOME/.local/share/applications"
launcher() {
    printf '[Desktop Entry]\nType=Application\nTerminal=true\nName=facelab %s\nExec="%s" %s\n' \
        "$1" "$FACELAB_HOME/booth" "$2" > "$HOME/.local/share/applications/facelab-$1.desktop"
}
launcher booth ""
launcher check --check
launcher pilot --pilot
echo 'Done. Start "facelab check" from the applications menu.'
