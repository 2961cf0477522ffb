def test_classes_and_suffixes_that_only_resemble_brat(read, read_paths, tmp_path):
    assert read("T1\tRoom 12 is cold\nT2\tMy card is lost\n").classes == [["T1"], ["T2"]]
    (tmp_path / "a.ann").write_text("Pat B-PER\nleft O\n")
    assert read_paths([tmp_path]).entities == [("Pat", "PER")]
