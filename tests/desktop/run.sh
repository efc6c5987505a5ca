#!/usr/bin/env bash
# Runs scenarios.py in a throw-away Debian 12 under qemu. Arguments go to pytest there.
# Needs root, debootstrap, qemu-system-x86 and e2fsprogs. It writes only under build/desktop.
set -euo pipefail
cd "$(dirname "$0")/../.."
python=${PYTHON:-python3}
build=$PWD/build/desktop
root=$build/root
site=/usr/local/lib/python3.11/dist-packages
packages=systemd-sysv,udev,dbus,dbus-user-session,libpam-systemd,linux-image-cloud-amd64,python3
packages+=,procps,xvfb,xss-lock,i3lock,dunst,xdotool,fonts-dejavu-core
packages+=,mate-screensaver,debian-mate-default-settings

if [ "$(cat "$build/packages" 2>/dev/null)" != "$packages" ]; then
    rm -rf --one-file-system "$root"
    mkdir -p "$build/debs"
    debootstrap --variant=minbase --include="$packages" --cache-dir="$build/debs" bookworm "$root"
    rm "$root"/var/cache/apt/archives/*.deb
    for user in ada bob; do
        chroot "$root" useradd --create-home --password "$(openssl passwd -6 sesame)" "$user"
    done
    echo "$packages" >"$build/packages"
fi

install=("$python" -m pip install --quiet --upgrade --target "$root$site")
install+=(--python-version 3.11 --only-binary :all:)
if ! cmp -s pyproject.toml "$root/installed"; then
    "${install[@]}" . pytest
    cp pyproject.toml "$root/installed"
fi
find "$root$site"/gazeward_*/ -name '*.py' -delete  # but what was compiled stays
cp -a ./*/gazeward_*/ "$root$site"
rm -rf "$root/rig"
cp -r tests/desktop "$root/rig"
install -D tests/support/waiting.py "$root/rig/support/waiting.py"
printf '%q ' "$@" | sed "s/^'' $//" >"$root/rig/arguments"
cp -r tests/desktop/etc "$root"
# Compiling and enrolling would take an hour under emulation, so they are done beforehand.
chroot "$root" env -i PATH=/usr/bin:/usr/sbin NUMBA_CPU_NAME=generic python3 /rig/prepare.py

rm -f "$build/disk"
mke2fs -q -t ext4 -d "$root" "$build/disk" 4G
# With -icount the guest's clock follows its own work, so a busy host makes nothing time out.
qemu-system-x86_64 -m 2G -cpu Nehalem -icount shift=0,sleep=off -nic none \
    -display none -monitor none -serial stdio -no-reboot \
    -drive "file=$build/disk,format=raw,if=virtio,cache=unsafe" \
    -kernel "$root/vmlinuz" -initrd "$root/initrd.img" \
    -append "root=/dev/vda rw console=ttyS0 quiet panic=-1 mitigations=off systemd.unit=rig.service" \
    </dev/null | tee "$build/console.log"
grep -q '^The scenarios passed' "$build/console.log"
