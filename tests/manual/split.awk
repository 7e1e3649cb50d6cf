# awk -v to=DIR -f split.awk PAGE...
# Writes each example of a man page or a Markdown page to DIR/PAGE-N, as a reader would see it. In
# Markdown only blocks that name their language are examples, and N counts within that language.
FNR == 1 {
	page = FILENAME
	sub(/.*\//, "", page)
	manual = sub(/\.scd$/, "", page)
}

/^[ \t]*```/ {
	if (file)
		close(file)
	file = ""
	inside = !inside
	margin = index($0, "`")
	language = substr($0, margin + 3)
	name = manual ? page : page "-" language
	if (inside && (manual ? section != "# SYNOPSIS" : language != ""))
		file = to "/" name "-" ++count[name]
	next
}

!inside && /^# / { section = $0 }

file {
	line = substr($0, margin)
	if (manual)
		gsub(/\\\\/, "\001", line)
	gsub(/\001/, "\\", line)
	# Where a page of C leaves something out.
	if (line != "...")
		print line >file
}
