# Puts each style sheet and script that a page names, on a line of its own, into the page.
function inline(tag, name,    path, line, status) {
    path = folder "/" name
    print "<" tag ">"
    while ((status = (getline line <path)) > 0)
        print line
    if (status < 0) {
        print "cannot read " path >"/dev/stderr"
        exit 1
    }
    print "</" tag ">"
}

BEGIN { FS = "\"" }
/<link rel="stylesheet" href=/ { inline("style", $4); next }
/<script src=/ { inline("script", $2); next }
{ print }
