class Hookctl < Formula
  desc "@DESCRIPTION@"
  homepage "@HOMEPAGE@"
  version "@VERSION@"
  license "@LICENSE@"

  uses_from_macos "git"

@DOWNLOADS@

  def install
    bin.install "hookctl", "hookctld", "hookctl-mcp"
    generate_completions_from_executable(bin/"hookctl", "completions")
  end

  def caveats
    "In a repository, run `hookctl setup`."
  end

  test do
    ENV["HOOKCTL_HOME"] = testpath/"state"
    system "git", "init", "--quiet"
    system bin/"hookctl", "install", "--no-hooks"
    system bin/"hookctl", "capture", "decision", "--message", "Poured from a bottle"
    assert_match "Poured from a bottle", shell_output("#{bin}/hookctl search poured")
  ensure
    system bin/"hookctl", "daemon", "stop"
  end
end
