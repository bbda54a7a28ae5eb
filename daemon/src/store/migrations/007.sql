-- For `search --state`. Notes on the same lines of the same version of a file lie together, so one speaks for all.
CREATE INDEX anchors_by_place ON anchors (
    path, ifnull(print, 0) || ' ' || ifnull(first, 0) || '-' || ifnull(last, 0) || ifnull(symbol, ''), created
) WHERE is_note;
CREATE INDEX entries_hidden ON entries (created) WHERE hidden;
