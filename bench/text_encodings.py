"""How many texts each detector decodes exactly, with no declared encoding."""

import random
from collections import Counter

import charset_normalizer

from paperlathe.text import decode

ENGLISH = "The service keeps a list of orders and answers each request in turn."
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"]
TEXTS = {
    ("cp1252",): [
        "The user’s “draft” is kept – for 30 days.",
        "A fee of €4 applies at 20 °C ± 2.",
        "We follow Müller and García here.",
    ],
    ("cp1252", "iso8859-15", "mac-roman"): [
        "Le système enregistre chaque requête dès son arrivée.",
        "Les élèves reçoivent un résumé à la fin de l'année.",
        "Une clé est créée pour chaque fenêtre ouverte.",
    ],
    ("latin-1", "cp850"): [
        "Die Größe der Einträge wird täglich geprüft.",
        "Für jede Änderung gibt es eine Bestätigung.",
        "Gelöschte Aufträge bleiben dreißig Tage verfügbar.",
    ],
    ("cp1250", "iso8859-2"): [
        "Usługa przechowuje listę zamówień użytkownika.",
        "Każde żądanie otrzymuje odpowiedź w ciągu sekundy.",
        "Błędne hasło kończy sesję bez ostrzeżenia.",
    ],
    ("cp1251", "koi8-r"): [
        "Сервис хранит список заказов пользователя.",
        "Каждый запрос получает ответ в течение секунды.",
        "Удаленные записи доступны еще тридцать дней.",
    ],
    ("cp1253",): [
        "Η υπηρεσία κρατά τη λίστα των παραγγελιών.",
        "Κάθε αίτημα παίρνει απάντηση αμέσως.",
        "Οι εγγραφές μένουν για τριάντα ημέρες.",
    ],
    ("cp1254",): [
        "Hizmet, kullanıcının siparişlerini saklar.",
        "Her isteğe bir saniye içinde yanıt verilir.",
        "Silinen kayıtlar otuz gün boyunca görülebilir.",
    ],
    ("gbk",): ["系统保存用户的订单列表。", "每个请求在一秒内得到回答。", "删除的记录保留三十天。"],
    ("big5",): ["系統保存使用者的訂單。", "每個請求在一秒內得到回答。", "刪除的記錄保留三十天。"],
    ("cp932", "euc-jp"): [
        "注文の一覧を保存します。",
        "要求にはすぐ答えます。",
        "記録は三十日間残ります。",
    ],
    ("cp949",): [
        "주문 목록을 저장합니다.",
        "모든 요청에 바로 답합니다.",
        "기록은 삼십 일 동안 남습니다.",
    ],
}
DETECTORS = {
    "chardet": decode,
    "charset-normalizer": lambda data: str(charset_normalizer.from_bytes(data).best()),
}


def main() -> None:
    rng, right, total = random.Random(0), Counter[tuple[str, str]](), Counter[str]()
    for encodings, lines in TEXTS.items():
        forms = {
            "one sentence": lines[0],
            "three sentences": "\n".join(lines),
            "three among forty English": "\n".join(rng.sample(lines + [ENGLISH] * 40, 43)),
        }
        for form, text in forms.items():
            for encoding in (*encodings, *UNICODE):
                group = "Unicode, all forms" if encoding in UNICODE else form
                total[group] += 1
                for name, read in DETECTORS.items():
                    right[group, name] += read(text.encode(encoding)) == text
    for group, count in total.items():
        print(f"{group}:", ", ".join(f"{n} {right[group, n]} of {count}" for n in DETECTORS))


if __name__ == "__main__":
    main()
